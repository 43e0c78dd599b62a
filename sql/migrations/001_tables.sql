-- The tables of 0.9.0. Uploads, versions, submissions, runs and results are written once; the queue holds all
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

CREATE TABLE audit_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor text NOT NULL,  -- key:NAME, worker:NODE or sql:LOGIN
    login text NOT NULL DEFAULT session_user,
    action text NOT NULL,
    course_id integer,
    assignment_id integer,
    submission_id bigint,
    -- Erasing a student replaces these three by their digest. The salt keeps that from being guessed.
    username text,
    detail jsonb,
    salt uuid DEFAULT gen_random_uuid(),
    erased_sha256 bytea,
    CHECK (CASE WHEN erased_sha256 IS NULL THEN num_nulls(detail, salt) = 0 ELSE num_nonnulls(username, detail, salt) = 0 END)
);
CREATE INDEX audit_log_by_submission ON audit_log (submission_id) WHERE submission_id IS NOT NULL;
CREATE INDEX audit_log_by_assignment ON audit_log (assignment_id) WHERE submission_id IS NULL;

-- Refused requests are counted here, and enter the log when their hour is over.
CREATE TABLE refusal_counts (
    hour timestamptz NOT NULL,
    key_id integer,
    route text,
    status integer NOT NULL,
    reason text,
    assignment_id integer,
    username text,
    address text,
    count bigint NOT NULL DEFAULT 1,
    first_at timestamptz NOT NULL DEFAULT now(),
    last_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE NULLS NOT DISTINCT (hour, key_id, route, status, reason, assignment_id, username, address)
) WITH (fillfactor = 70);

CREATE TABLE audit_seals (
    number bigint PRIMARY KEY,
    sealed_at timestamptz NOT NULL,
    ids bigint[] NOT NULL,
    row_sha256s bytea[] NOT NULL,  -- by which a row that was altered can be named
    sha256 bytea NOT NULL
);

-- Transactions commit out of the order of their ids, so a gap stays open for its row to arrive.
CREATE TABLE audit_unsealed (ids int8multirange NOT NULL);
INSERT INTO audit_unsealed VALUES ('{[1,)}');

CREATE TABLE key_uses (
    key_id integer PRIMARY KEY REFERENCES api_keys ON DELETE CASCADE,
    used_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 50);

-- A link to a page names a key, a subject, a student and its expiry. A new secret here ends every link.
CREATE TABLE link_secret (secret bytea NOT NULL);
INSERT INTO link_secret VALUES (decode(replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', ''), 'hex'));

CREATE TABLE images (
    digest text PRIMARY KEY CHECK (digest ~ '^[0-9a-f]{64}$'),  -- the archive's SHA-256
    needed_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE image_chunks (
    digest text NOT NULL REFERENCES images ON DELETE CASCADE,
    number integer NOT NULL,
    content bytea COMPRESSION lz4 NOT NULL,
    PRIMARY KEY (digest, number)
);

-- The image that a set of inputs gave, once all its chunks are stored. Courses never share one.
CREATE TABLE image_recipes (
    course_id integer NOT NULL REFERENCES courses,
    inputs_sha256 text NOT NULL,
    digest text NOT NULL REFERENCES images ON DELETE CASCADE,
    description jsonb NOT NULL,
    PRIMARY KEY (course_id, inputs_sha256)
);

CREATE TABLE jobe_languages (
    name text PRIMARY KEY,
    version text NOT NULL
);

CREATE TABLE jobe_files (
    course_id integer NOT NULL REFERENCES courses,
    id text NOT NULL,
    content bytea NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (course_id, id)
);

CREATE UNLOGGED TABLE jobe_runs (
    id text COLLATE "C" PRIMARY KEY,
    course_id integer NOT NULL,
    spec bytea NOT NULL,  -- JSON, which may hold what jsonb cannot
    created_at timestamptz NOT NULL DEFAULT now(),
    worker_id uuid,
    result text
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
CREATE INDEX jobe_runs_open ON jobe_runs (created_at) WHERE result IS NULL;
CREATE INDEX jobe_runs_by_age ON jobe_runs (created_at);

CREATE TABLE webhooks (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    course_id integer NOT NULL REFERENCES courses,
    url text NOT NULL CHECK (url ~ '^https?://[^[:space:]]+$'),
    secret text NOT NULL,  -- signing needs it whole; no service role can read it
    host text GENERATED ALWAYS AS (substring(url FROM '^https?://(?:[^/?#]*@)?([^/?#]*)')) STORED,  -- the rest may be secret
    UNIQUE (course_id, url)
);

-- Up to when the passing of deadlines has been announced.
CREATE TABLE webhook_clock (announced_to timestamptz NOT NULL);
INSERT INTO webhook_clock VALUES (now());

CREATE TABLE webhook_outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    webhook_id integer NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    assignment_id integer NOT NULL,
    username text NOT NULL,
    submission_id bigint,  -- null if the news is not of one result
    event_id uuid NOT NULL DEFAULT gen_random_uuid(),
    created_at timestamptz NOT NULL DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    next_attempt_at timestamptz DEFAULT now(),  -- null once it is given up
    last_error text
);
CREATE INDEX webhook_outbox_due ON webhook_outbox (next_attempt_at) WHERE next_attempt_at IS NOT NULL;

CREATE TABLE tallies (
    series text COLLATE "C" PRIMARY KEY,
    value numeric NOT NULL DEFAULT 0,
    place integer GENERATED ALWAYS AS IDENTITY
) WITH (fillfactor = 30);

-- Each series is there from the start, so that its first event shows as a rise.
INSERT INTO tallies (series)
SELECT 'submissions_total' UNION ALL SELECT 'claims_lost_total' UNION ALL
SELECT format('results_total{fault="%s"}', fault) FROM unnest('{none,submission,grader,service}'::text[]) fault UNION ALL
SELECT histogram || unnest(
    ARRAY(SELECT format('_bucket{le="%s"}', bound)
          FROM unnest('{0.05,0.1,0.25,0.5,1,2.5,5,10,30,60,120,300,900,3600,+Inf}'::text[]) bound)
    || '{_sum,_count}'::text[])
FROM unnest('{wait_seconds,grading_seconds}'::text[]) histogram;
