-- How far a job has come, for one whose body is too large to write again after every step. 0: ask the body.
ALTER TABLE jobs ADD COLUMN steps_done BIGINT NOT NULL DEFAULT 0;
