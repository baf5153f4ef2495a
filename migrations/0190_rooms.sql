-- A pinned room that an admin has named, with its own settings.
CREATE TABLE named_rooms (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    bot_id TEXT NOT NULL REFERENCES bots ON DELETE CASCADE,
    room TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (org_id, name),
    UNIQUE (bot_id, room)
);
