-- The data model. Uploads, versions, submissions, runs and results are written once; the queue holds all
-- that changes while a run is under way, and is emptied as runs end.

CREATE TABLE courses (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE CHECK (name ~ '^[A-Za-z0-9_-]{1,50}$'),
    time_zone text NOT NULL DEFAULT 'UTC',
    late_days integer NOT NULL DEFAULT 0 CHECK (late_days BETWEEN 0 AND 366),
    keep_uploads interval CHECK (keep_uploads >= '0')  -- null keeps them for ever
);
INSERT INTO courses (name) VALUES ('default');

-- One row for each secret. After a rotation, a name has two that work for a while.
CREATE TABLE api_keys (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL CHECK (name ~ '^[A-Za-z0-9_.-]{1,100}$'),
    role text NOT NULL CHECK (role IN ('client', 'staff', 'monitor')),
    course_id integer NOT NULL REFERENCES courses,
    secret_sha256 bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    replaces integer REFERENCES api_keys,
    replaced_at timestamptz,
    revoked_at timestamptz,
    expires_at timestamptz
);
CREATE UNIQUE INDEX api_keys_current ON api_keys (name) WHERE replaced_at IS NULL AND revoked_at IS NULL;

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
    open_at timestamptz,
    due_at timestamptz,    -- this and close_at are the last second that is in time
    close_at timestamptz,
    grace interval NOT NULL DEFAULT '0' CHECK (grace >= '0'),
    late_percent numeric NOT NULL DEFAULT 0 CHECK (late_percent BETWEEN 0 AND 100),
    late_per text NOT NULL DEFAULT 'day' CHECK (late_per IN ('day', 'hour', 'once')),
    late_most numeric NOT NULL DEFAULT 100 CHECK (late_most BETWEEN 0 AND 100),
    attempts integer CHECK (attempts > 0),
    cooldown interval CHECK (cooldown > '0'),
    takes_checks boolean NOT NULL DEFAULT true,
    counts text NOT NULL DEFAULT 'latest' CHECK (counts IN ('best', 'latest')),
    has_leaderboard boolean NOT NULL DEFAULT false,
    released boolean NOT NULL DEFAULT false,
    UNIQUE (course_id, name),
    CHECK ((due_at IS NULL) = (close_at IS NULL) AND open_at < due_at AND due_at <= close_at)
);

-- Each part can only add to what the assignment allows.
CREATE TABLE extensions (
    assignment_id integer NOT NULL REFERENCES assignments,
    username text NOT NULL,
    days integer CHECK (days BETWEEN 1 AND 366),
    due_at timestamptz,
    close_at timestamptz,
    attempts integer CHECK (attempts BETWEEN 1 AND 1000000),
    reason text,
    PRIMARY KEY (assignment_id, username)
);

CREATE TABLE overrides (
    assignment_id integer NOT NULL REFERENCES assignments,
    username text NOT NULL,
    grade numeric NOT NULL CHECK (grade BETWEEN 0 AND 1000),  -- a percentage
    reason text NOT NULL CHECK (reason ~ '\S'),
    PRIMARY KEY (assignment_id, username)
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
    memory bigint,                                  -- that a run may use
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
    address text,
    upload_sha256 bytea NOT NULL,
    stored_sha256 bytea REFERENCES blobs CHECK (stored_sha256 = upload_sha256),  -- null once the upload has expired
    filename text NOT NULL,
    size integer NOT NULL,
    mode text NOT NULL CHECK (mode IN ('grade', 'check')),
    idempotency_key text,
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX submissions_by_student ON submissions (assignment_id, username, id);
CREATE UNIQUE INDEX submissions_once ON submissions (assignment_id, username, idempotency_key)
WHERE idempotency_key IS NOT NULL;
CREATE INDEX submissions_by_upload ON submissions (stored_sha256) WHERE stored_sha256 IS NOT NULL;

CREATE TABLE regrades (
    id text COLLATE "C" PRIMARY KEY,
    assignment_id integer NOT NULL REFERENCES assignments,
    version_id integer NOT NULL REFERENCES versions,
    only_latest boolean NOT NULL,
    username text,
    is_trial boolean NOT NULL,  -- its results are recorded, and are nobody's grade
    expired integer NOT NULL    -- submissions that it left out, since their uploads are gone
);

CREATE TABLE runs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    submission_id bigint NOT NULL REFERENCES submissions,
    version_id integer NOT NULL REFERENCES versions,
    regrade_id text COLLATE "C" REFERENCES regrades,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX runs_by_submission ON runs (submission_id, id);
CREATE INDEX runs_by_regrade ON runs (regrade_id) WHERE regrade_id IS NOT NULL;

CREATE TABLE results (
    run_id bigint PRIMARY KEY REFERENCES runs,
    submission_id bigint NOT NULL,  -- this and the next two are the run's, so that a gradebook needs one index
    regrade_id text COLLATE "C",
    is_trial boolean NOT NULL DEFAULT false,
    status text NOT NULL CHECK (status IN ('completed', 'failed')),
    fault text CHECK (fault IN ('submission', 'grader', 'service')),
    score numeric(18, 6),
    max_score numeric(18, 6) CHECK (max_score >= 0),
    counts boolean NOT NULL,  -- whether it is a grade
    -- Of a submission's results, the latest of the highest rank stands, so a failed regrade keeps the old grade.
    rank integer GENERATED ALWAYS AS ((status = 'completed')::integer + (score IS NOT NULL)::integer) STORED,
    shown_percents numeric[],  -- the percentage that a student sees at each stage; null if nothing is withheld
    report jsonb NOT NULL,     -- whole, with what students may not see
    image text,
    node text,
    started_at timestamptz,
    finished_at timestamptz NOT NULL DEFAULT now(),
    CHECK ((status = 'failed') = (fault IS NOT NULL)),
    CHECK ((score IS NULL) = (max_score IS NULL)),
    CONSTRAINT completed_has_a_score CHECK (status = 'failed' OR score IS NOT NULL),
    CONSTRAINT our_fault_has_no_score CHECK (fault IS NULL OR fault = 'submission' OR score IS NULL)
);
CREATE INDEX results_standing ON results (submission_id, rank DESC, run_id DESC)
INCLUDE (regrade_id, is_trial, fault, score, max_score, counts, shown_percents);

-- As each graderd describes itself, but for `draining`, which is an admin's word.
CREATE TABLE nodes (
    name text PRIMARY KEY CHECK (name ~ '^[A-Za-z0-9_.-]{1,253}$'),
    labels text[] NOT NULL,
    dedicated_to text[],  -- if set, it takes only what requires one of these
    cores integer NOT NULL,
    memory bigint NOT NULL,
    version text,
    host_image text,
    draining boolean NOT NULL DEFAULT false,
    seen_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 30);

CREATE TABLE workers (
    id uuid PRIMARY KEY,
    node text NOT NULL,
    daemon uuid NOT NULL,  -- which tells a node from what it was before a crash
    trouble text,          -- why it claims nothing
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
    priority smallint NOT NULL,  -- 0 for a version, 1 for a submission, 2 for a regrade
    queued_at timestamptz NOT NULL DEFAULT now(),
    labels text[] NOT NULL,  -- this and the next two are what the version needs of a node
    cores integer NOT NULL,
    memory bigint NOT NULL,
    turn bigint NOT NULL DEFAULT 0,
    takes_course_turn boolean NOT NULL DEFAULT false,
    claim integer NOT NULL DEFAULT 0,  -- how often it has been claimed
    worker_id uuid,
    claimed_at timestamptz,
    progress jsonb,
    last_loss text,  -- why its last claim was lost
    CHECK ((worker_id IS NULL) = (claimed_at IS NULL))
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
CREATE INDEX queue_waiting ON queue (priority, turn, id) WHERE worker_id IS NULL;
CREATE UNIQUE INDEX queue_claimed ON queue (worker_id) WHERE worker_id IS NOT NULL;
CREATE INDEX queue_by_student ON queue (course_id, username);
CREATE INDEX queue_course_turns ON queue (course_id, turn) WHERE takes_course_turn;

CREATE FUNCTION copy_needs() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    SELECT ARRAY(SELECT jsonb_array_elements_text(v.options -> 'requires')),
           least(greatest(ceil((v.options #> '{resources,cpu_limit}')::numeric), 1), 1000000), coalesce(v.memory, 0)
    INTO NEW.labels, NEW.cores, NEW.memory FROM versions v WHERE v.id = NEW.version_id;
    RETURN NEW;
END $$;
CREATE TRIGGER copy_needs BEFORE INSERT ON queue FOR EACH ROW EXECUTE FUNCTION copy_needs();

-- The lock keeps it from `blobs_forget` until the caller has referred to it.
CREATE FUNCTION blob_store(content bytea) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    digest bytea := sha256(content);
BEGIN
    LOOP
        INSERT INTO blobs VALUES (digest, content) ON CONFLICT DO NOTHING;
        EXIT WHEN FOUND;
        PERFORM FROM blobs b WHERE b.sha256 = digest FOR KEY SHARE;
        EXIT WHEN FOUND;
    END LOOP;
    RETURN digest;
END $$;

CREATE FUNCTION course_named(course text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
DECLARE
    found_id integer := (SELECT c.id FROM courses c WHERE c.name = course);
BEGIN
    IF found_id IS NULL THEN
        RAISE EXCEPTION 'there is no course named %', course;
    END IF;
    RETURN found_id;
END $$;

-- The API answers 400 with this text, so it must not quote the request.
CREATE FUNCTION require(condition boolean, otherwise text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT condition THEN
        RAISE EXCEPTION USING MESSAGE = otherwise, ERRCODE = 'GS400';
    END IF;
END $$;

CREATE FUNCTION rfc3339(moment timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"');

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
