-- A pinned room that an admin has named, with its own settings.
CREATE TABLE named_rooms (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    bot_id TEXT NOT NULL REFERENCES bots ON DELETE CASCADE,
    room TEXT NOT NULL,
    name TEXT NOT NULL,
    -- The patterns of the only tools that may be used there, between spaces.
    tools TEXT,
    instructions TEXT,
    UNIQUE (org_id, name),
    UNIQUE (bot_id, room)
);

-- The groups that their platform marks as shared with another organisation, named or not.
CREATE TABLE shared_rooms (
    bot_id TEXT NOT NULL REFERENCES bots ON DELETE CASCADE,
    room TEXT NOT NULL,
    -- When the platform first said so, by its own clock.
    since BIGINT NOT NULL,
    PRIMARY KEY (bot_id, room)
);
