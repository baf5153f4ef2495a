-- `assent backup` puts a row into its copy. The first node to serve that copy voids what may have happened since.
CREATE TABLE backup_marks (
    made_at BIGINT NOT NULL
);

-- A restore and a removal look for the actions that have not ended.
CREATE INDEX actions_running ON actions (org_id) WHERE state = 'running';
