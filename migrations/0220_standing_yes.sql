-- A YES that also covers a member's further calls of one tool, in one thread.
CREATE TABLE standing_approvals (
    thread TEXT NOT NULL,
    tool TEXT NOT NULL,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    member_id TEXT NOT NULL REFERENCES members ON DELETE CASCADE,
    -- Digests of the account that said it, and of the room and the platform's thread.
    account TEXT NOT NULL,
    place TEXT,
    -- The request that it was said to.
    action_id TEXT NOT NULL,
    granted_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    uses BIGINT NOT NULL,
    PRIMARY KEY (thread, tool)
);
CREATE INDEX standing_approvals_by_place ON standing_approvals (place);
