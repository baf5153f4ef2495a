-- What the agent was asked to remember. With a member it is that person's own, with a room the room's, and with neither
-- the whole org's.
CREATE TABLE memories (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    member_id TEXT REFERENCES members ON DELETE CASCADE,
    bot_id TEXT REFERENCES bots ON DELETE CASCADE,
    room TEXT,
    created_at BIGINT NOT NULL,
    -- The text and its author, sealed.
    body BYTEA NOT NULL
);
CREATE INDEX memories_by_org ON memories (org_id, member_id, room);
