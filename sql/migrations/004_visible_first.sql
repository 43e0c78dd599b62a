-- A run records its visible part first. For the student the job ends there, and the withheld tests follow.

CREATE TABLE visible_parts (
    submission_id bigint PRIMARY KEY REFERENCES submissions,
    run_id bigint NOT NULL UNIQUE REFERENCES runs,  -- its first; a regrade runs in one piece
    stage integer NOT NULL CHECK (stage IN (0, 1, 3)),  -- of what the student could see, and so of what was run
    counts boolean NOT NULL,
    shown_percents numeric[] NOT NULL,  -- as in `results`
    report jsonb NOT NULL,              -- the tests that have not run are in it as skipped
    node text,
    started_at timestamptz NOT NULL,
    finished_at timestamptz NOT NULL DEFAULT now()
);

-- The priorities are now 0 for a version, 1 for a submission, 2 for the withheld part of one, and 3 for a regrade.
ALTER TABLE queue DROP CONSTRAINT priority_suits_the_work;
UPDATE queue SET priority = 3 WHERE priority = 2;
ALTER TABLE queue
    ADD CONSTRAINT priority_suits_the_work CHECK (CASE WHEN run_id IS NULL THEN priority = 0 ELSE priority IN (1, 2, 3) END),
    ADD stage integer NOT NULL DEFAULT 0,   -- the student's, when the visible part was claimed
    ADD losses integer NOT NULL DEFAULT 0;  -- the claims that this part has lost
UPDATE queue SET losses = claim - (worker_id IS NOT NULL)::integer;

-- Which release's way of preparing a version had. Publishing the same files again makes a new one only if that is old.
ALTER TABLE versions ADD edition integer NOT NULL DEFAULT 1;
ALTER TABLE versions ALTER edition DROP DEFAULT;

CREATE INDEX audit_log_flags ON audit_log (assignment_id) WHERE action = 'flagged';
