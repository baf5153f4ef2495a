-- Work that starts by itself. `definition` holds what starts it and what it does.
CREATE TABLE routines (
    id TEXT PRIMARY KEY,
    org_id TEXT NOT NULL REFERENCES orgs ON DELETE CASCADE,
    name TEXT NOT NULL,
    owner_id TEXT REFERENCES members ON DELETE SET NULL,
    -- A private routine has no room: it speaks in its owner's direct chat.
    room_id TEXT REFERENCES named_rooms ON DELETE SET NULL,
    is_private BOOLEAN NOT NULL,
    is_watching BOOLEAN NOT NULL,
    definition BYTEA NOT NULL,
    -- Its webhook's. A signature can be checked only with the secret itself, so it is sealed and not hashed.
    secret BYTEA,
    status TEXT NOT NULL,
    changed_at BIGINT NOT NULL,
    -- How many runs in a row have failed.
    failures BIGINT NOT NULL DEFAULT 0,
    -- How many runs in a row other bots' messages have started, and when the last of them was.
    bot_runs BIGINT NOT NULL DEFAULT 0,
    bot_run_at BIGINT,
    UNIQUE (org_id, name)
);
CREATE INDEX routines_by_owner ON routines (owner_id);
CREATE INDEX routines_by_room ON routines (room_id);
CREATE INDEX routines_watching ON routines (org_id) WHERE is_watching;

-- A routine's log: a row for each due time and each event.
CREATE TABLE routine_runs (
    id TEXT PRIMARY KEY,
    routine_id TEXT NOT NULL REFERENCES routines ON DELETE CASCADE,
    at BIGINT NOT NULL,
    cause TEXT NOT NULL,
    subject BYTEA NOT NULL,
    outcome TEXT NOT NULL,
    remark BYTEA,
    -- It counts against the routine's hourly limit.
    is_metered BOOLEAN NOT NULL,
    -- Its event got a message of its own, which has the id message_id once that is known.
    is_posted BOOLEAN NOT NULL,
    message_id TEXT,
    -- Null if a model's price is unknown.
    cost BIGINT,
    action_id TEXT
);
CREATE INDEX routine_runs_by_routine ON routine_runs (routine_id, at);
CREATE INDEX routine_runs_by_age ON routine_runs (at);
CREATE INDEX routine_runs_metered ON routine_runs (routine_id, at) WHERE is_metered;
CREATE INDEX routine_runs_posted ON routine_runs (routine_id, at) WHERE is_posted;
CREATE INDEX routine_runs_uncounted ON routine_runs (routine_id, at) WHERE outcome = 'counting';

-- The events that a routine has taken, and its alerts that are firing, so that a repeat starts nothing.
CREATE TABLE routine_events (
    routine_id TEXT NOT NULL REFERENCES routines ON DELETE CASCADE,
    key TEXT NOT NULL,
    run_id TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (routine_id, key)
);
CREATE INDEX routine_events_by_run ON routine_events (run_id);
