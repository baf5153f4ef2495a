-- A team's own scripts and endpoints. A row is what one `assent tool add` or `assent tool import` made, and gets a new
-- id whenever it is replaced. `secrets` repeats the credentials in `definitions`, which may be megabytes long.
CREATE TABLE tool_sets (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    name_key TEXT NOT NULL,
    is_import BOOLEAN NOT NULL,
    definitions BYTEA NOT NULL,
    secrets BYTEA NOT NULL,
    UNIQUE (org_id, name_key)
);

-- It now holds any change that waits for a second person and may have a secret in it.
ALTER TABLE proposed_servers RENAME TO held_settings;
