-- The data model. Uploads, versions, submissions, runs and results are written once; the queue holds all
-- that changes while a run is under way, and is emptied as runs end.

CREATE TABLE courses (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE CHECK (name ~ '^[A-Za-z0-9_-]{1,50}$')
);
INSERT INTO courses (name) VALUES ('default');

-- One row for each secret. After a rotation, a name has two that work for a while.
CREATE TABLE api_keys (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL CHECK (name ~ '^[A-Za-z0-9_.-]{1,100}$'),
    role text NOT NULL CHECK (role IN ('client', 'staff')),
    course_id integer NOT NULL REFERENCES courses,
    secret_sha256 bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    replaced_at timestamptz,
    expires_at timestamptz
);
CREATE UNIQUE INDEX api_keys_current ON api_keys (name) WHERE replaced_at IS NULL;

CREATE TABLE blobs (
    sha256 bytea PRIMARY KEY CHECK (length(sha256) = 32),
    content bytea NOT NULL
);
-- Most uploads are compressed already.
ALTER TABLE blobs ALTER content SET STORAGE EXTERNAL;

CREATE TABLE assignments (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    course_id integer NOT NULL REFERENCES courses,
    name text NOT NULL CHECK (name ~ '^[A-Za-z0-9_-]{1,50}$'),
    description text NOT NULL DEFAULT '',
    enabled boolean NOT NULL DEFAULT false,
    live_version_id integer,
    UNIQUE (course_id, name)
);

CREATE TABLE versions (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    assignment_id integer NOT NULL REFERENCES assignments,
    number integer NOT NULL,
    bundle_sha256 bytea NOT NULL REFERENCES blobs,  -- the assignment's folder, as a tar archive
    options jsonb NOT NULL,                         -- what the registry says about running it
    rebuilds_image boolean NOT NULL,
    image text,                                     -- a digest; null for the host's
    key_id integer NOT NULL REFERENCES api_keys,
    created_at timestamptz NOT NULL DEFAULT now(),
    state text NOT NULL DEFAULT 'preparing' CHECK (state IN ('preparing', 'ready', 'failed')),
    prepared_sha256 bytea REFERENCES blobs,         -- what a worker worked out once, as a tar archive
    log text,
    UNIQUE (assignment_id, number),
    CHECK ((state = 'ready') = (prepared_sha256 IS NOT NULL))
);
ALTER TABLE assignments ADD FOREIGN KEY (live_version_id) REFERENCES versions;

CREATE TABLE submissions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id text COLLATE "C" NOT NULL UNIQUE,
    assignment_id integer NOT NULL REFERENCES assignments,
    username text NOT NULL,
    key_id integer NOT NULL REFERENCES api_keys,
    upload_sha256 bytea NOT NULL REFERENCES blobs,
    filename text NOT NULL,
    size integer NOT NULL,
    mode text NOT NULL CHECK (mode IN ('grade', 'check')),
    idempotency_key text,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX submissions_by_student ON submissions (assignment_id, username, id);
CREATE UNIQUE INDEX submissions_once ON submissions (assignment_id, username, idempotency_key)
WHERE idempotency_key IS NOT NULL;

CREATE TABLE runs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    submission_id bigint NOT NULL REFERENCES submissions,
    version_id integer NOT NULL REFERENCES versions,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX runs_by_submission ON runs (submission_id, id);

CREATE TABLE results (
    run_id bigint PRIMARY KEY REFERENCES runs,
    status text NOT NULL CHECK (status IN ('completed', 'failed')),
    fault text CHECK (fault IN ('submission', 'grader', 'service')),
    score numeric(18, 6),
    max_score numeric(18, 6) CHECK (max_score >= 0),
    counts boolean NOT NULL,  -- whether it is a grade
    report jsonb NOT NULL,  -- whole, with what students may not see
    image text,
    node text,
    started_at timestamptz,
    finished_at timestamptz NOT NULL DEFAULT now(),
    CHECK ((status = 'failed') = (fault IS NOT NULL)),
    CHECK ((score IS NULL) = (max_score IS NULL)),
    CONSTRAINT completed_has_a_score CHECK (status = 'failed' OR score IS NOT NULL),
    CONSTRAINT our_fault_has_no_score CHECK (fault IS NULL OR fault = 'submission' OR score IS NULL)
);

CREATE TABLE workers (
    id uuid PRIMARY KEY,
    node text NOT NULL,
    lease interval NOT NULL,
    heartbeat_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 30);

-- A row is a run to grade or, without one, a version to prepare. Rows are claimed by priority, turn and id.
CREATE TABLE queue (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id bigint UNIQUE REFERENCES runs,
    version_id integer NOT NULL,
    course_id integer NOT NULL,
    username text,
    priority smallint NOT NULL,
    turn bigint NOT NULL DEFAULT 0,
    takes_course_turn boolean NOT NULL DEFAULT false,
    claim integer NOT NULL DEFAULT 0,  -- how often it has been claimed
    worker_id uuid,
    claimed_at timestamptz,
    progress jsonb,
    CHECK ((worker_id IS NULL) = (claimed_at IS NULL))
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
CREATE INDEX queue_waiting ON queue (priority, turn, id) WHERE worker_id IS NULL;
CREATE UNIQUE INDEX queue_claimed ON queue (worker_id) WHERE worker_id IS NOT NULL;
CREATE INDEX queue_by_student ON queue (course_id, username);
CREATE INDEX queue_course_turns ON queue (course_id, turn) WHERE takes_course_turn;

CREATE TABLE audit_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor text NOT NULL,  -- key:NAME, worker:NODE or sql:LOGIN
    action text NOT NULL,
    course_id integer,
    submission_id bigint,
    detail jsonb NOT NULL DEFAULT '{}'
);
CREATE INDEX audit_log_by_submission ON audit_log (submission_id) WHERE submission_id IS NOT NULL;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'rows of % cannot be changed or removed', TG_TABLE_NAME;
END $$;

CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON results EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON submissions EXECUTE FUNCTION refuse_change();

CREATE FUNCTION audit(actor text, action text, course_id integer, submission_id bigint, detail jsonb)
RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO audit_log (actor, action, course_id, submission_id, detail)
    VALUES (actor, action, course_id, submission_id, jsonb_strip_nulls(detail));
END $$;

CREATE FUNCTION blob_store(content bytea) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    digest bytea := sha256(content);
BEGIN
    INSERT INTO blobs VALUES (digest, content) ON CONFLICT DO NOTHING;
    RETURN digest;
END $$;

-- Whatever the server's setting, the reply to this transaction follows its flush to disk.
CREATE FUNCTION commit_durably() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
END $$;

-- The programs compare this with the migrations that they were built with.
CREATE FUNCTION schema_digests() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT string_agg(sha256, ' ' ORDER BY number) FROM migrations
$$;
