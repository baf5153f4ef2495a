-- A file that holds a call's output names its tool. Its bytes are encrypted.
ALTER TABLE files ADD COLUMN log_of TEXT;
CREATE INDEX logs_by_age ON files (org_id, created_at) WHERE log_of IS NOT NULL;

-- A message that is kept up to date while something runs. It has no message_id if it cannot be edited.
CREATE TABLE status_messages (
    id TEXT PRIMARY KEY,
    room TEXT NOT NULL,
    message_id TEXT,
    text_hash TEXT NOT NULL,
    shown_at BIGINT NOT NULL
);
