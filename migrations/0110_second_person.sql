-- An account no longer waits a day to second, so nobody keeps who let it in.
ALTER TABLE links DROP COLUMN vouched_by;

-- It outlasts their links, so that unlinking a colleague is no way to take their name.
ALTER TABLE members ADD COLUMN was_linked BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE members SET was_linked = TRUE WHERE id IN (SELECT member_id FROM links);

-- 'operator', 'first_account' or 'further_account': see `codes::Kind`.
ALTER TABLE connect_codes RENAME COLUMN vouched_by TO kind;
UPDATE connect_codes SET kind = CASE WHEN kind = '[]' THEN 'operator' ELSE 'first_account' END;

-- An MCP server that waits to be added. It holds credentials, so it stays out of the ledger and the audit log.
CREATE TABLE proposed_servers (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    body BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
