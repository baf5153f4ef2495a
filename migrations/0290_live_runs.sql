-- The last lines that a slow step has printed, so that any node can show them. `step` is its position in the action.
CREATE TABLE live_outputs (
    action_id TEXT PRIMARY KEY REFERENCES actions ON DELETE CASCADE,
    step BIGINT NOT NULL,
    body BYTEA NOT NULL
);

-- Who stopped an action outside chat. It may be an admin, and not its requester.
ALTER TABLE actions ADD COLUMN stopped_by TEXT;

CREATE INDEX actions_failed ON actions (org_id, created_at) WHERE state IN ('failed', 'unknown');
