-- How far its requester's `stop` reaches: 'later_steps', or 'now'.
ALTER TABLE actions ADD COLUMN stop TEXT;
CREATE INDEX actions_not_ended ON actions (member_id) WHERE state IN ('parked', 'seconding', 'running');

-- For a prompt in a group: a digest of its room and thread, and when somebody else last spoke there.
ALTER TABLE waiting ADD COLUMN place TEXT;
ALTER TABLE waiting ADD COLUMN other_spoke_at BIGINT;
-- The same for any thread of the room, if the prompt is outside them all.
ALTER TABLE waiting ADD COLUMN other_spoke_below_at BIGINT;
CREATE INDEX waiting_by_place ON waiting (place);

-- The org that an account last spoke in, in each room. Its direct chat has the empty name. The row outlives the org,
-- so that the change can be announced.
CREATE TABLE spoken_orgs (
    bot_id TEXT NOT NULL REFERENCES bots ON DELETE CASCADE,
    room TEXT NOT NULL,
    account TEXT NOT NULL,
    org_id TEXT NOT NULL,
    PRIMARY KEY (bot_id, room, account)
);

-- Among an account's orgs, the highest is taken in a room where it has not spoken yet. A new link has the lowest.
ALTER TABLE links RENAME COLUMN chosen_at TO precedence;
