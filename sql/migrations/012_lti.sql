-- LTI 1.3: platforms, their courses and people, and the scores that go back to them.

-- Ours. Only the API's entry points return the private half.
CREATE TABLE lti_keys (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    jwk jsonb NOT NULL,
    signs_until timestamptz,  -- this and the next are null until it is rotated
    published_until timestamptz,
    CHECK ((signs_until IS NULL) = (published_until IS NULL))
);
CREATE UNIQUE INDEX lti_keys_current ON lti_keys ((true)) WHERE published_until IS NULL;

-- The API's `public_url`, for invitations.
CREATE TABLE lti_site (public_url text);
INSERT INTO lti_site VALUES (NULL);

CREATE TABLE lti_invitations (
    name text PRIMARY KEY CHECK (name ~ '^[A-Za-z0-9_-]{1,30}$'),  -- that the platform will have
    secret_sha256 bytea NOT NULL UNIQUE,
    expires_at timestamptz NOT NULL
);

CREATE TABLE lti_platforms (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE CHECK (name ~ '^[A-Za-z0-9_-]{1,30}$'),
    issuer text NOT NULL CHECK (length(issuer) BETWEEN 1 AND 255),
    client_id text NOT NULL CHECK (length(client_id) BETWEEN 1 AND 255),
    auth_url text NOT NULL,
    token_url text NOT NULL,
    jwks_url text NOT NULL,
    audience text NOT NULL,       -- of our requests for a token
    origins text[] NOT NULL,      -- the only servers that are sent anything
    deployments text[] NOT NULL,  -- if there is none, the first launch adds its own
    UNIQUE (issuer, client_id)
);

-- A platform's public keys, as last fetched.
CREATE TABLE lti_key_sets (
    platform_id integer PRIMARY KEY REFERENCES lti_platforms ON DELETE CASCADE,
    key_set jsonb,
    fetched_at timestamptz,
    whole_at timestamptz NOT NULL DEFAULT now()  -- when the allowance of fetches is whole again
);

-- Each has its own token, since a platform refuses a request that names any scope which its admin has cut.
CREATE TABLE lti_services (
    platform_id integer NOT NULL REFERENCES lti_platforms ON DELETE CASCADE,
    name text NOT NULL CHECK (name IN ('scores', 'roster')),
    wants_assertion boolean NOT NULL DEFAULT false,
    assertion text,  -- signed by the API, for a courier to exchange for a token
    signed_at timestamptz,
    token text,
    token_expires_at timestamptz,
    failures integer NOT NULL DEFAULT 0,
    paused_until timestamptz NOT NULL DEFAULT now(),
    trouble text,
    PRIMARY KEY (platform_id, name)
);

-- A platform's course. Several may lead to one of ours.
CREATE TABLE lti_contexts (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    platform_id integer NOT NULL REFERENCES lti_platforms ON DELETE CASCADE,
    deployment text NOT NULL,
    context text NOT NULL,
    title text,
    course_id integer NOT NULL REFERENCES courses,
    key_id integer NOT NULL REFERENCES api_keys,  -- that its links name; nobody has its secret
    roster_url text,
    roster_due_at timestamptz,  -- null unless it is to be read
    roster_page_url text,       -- this and the next two are of a reading that is under way
    roster_pages integer NOT NULL DEFAULT 0,
    roster_began_at timestamptz,
    roster_read_at timestamptz,
    roster_error text,
    UNIQUE (platform_id, deployment, context)
);
CREATE INDEX lti_contexts_by_course ON lti_contexts (course_id);

CREATE TABLE lti_members (
    context_id integer NOT NULL REFERENCES lti_contexts ON DELETE CASCADE,
    subject text NOT NULL,  -- the platform's id for the person
    student_id integer NOT NULL REFERENCES students ON DELETE CASCADE,
    role text NOT NULL CHECK (role IN ('student', 'assistant', 'staff')),
    launch_role text,  -- what the last launch said, and the last roster; `role` follows from them
    roster_role text,
    is_active boolean NOT NULL DEFAULT true,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (context_id, subject),
    UNIQUE (student_id, context_id)
);

-- A row keeps a token from being used twice. A teacher's also holds the launch while they set things up.
CREATE TABLE lti_launches (
    nonce text PRIMARY KEY,
    platform_id integer NOT NULL REFERENCES lti_platforms ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    ticket_sha256 bytea UNIQUE,
    claims jsonb,
    student_id integer REFERENCES students ON DELETE CASCADE
);
CREATE INDEX lti_launches_by_age ON lti_launches (expires_at);

-- A resource link, with its column in the platform's gradebook.
CREATE TABLE lti_activities (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    context_id integer NOT NULL REFERENCES lti_contexts ON DELETE CASCADE,
    resource_link text NOT NULL,
    title text,
    assignment_id integer NOT NULL REFERENCES assignments ON DELETE CASCADE,
    line_item_url text,
    sends_final boolean NOT NULL DEFAULT false,  -- grades by all tests, for students who can no longer hand in
    UNIQUE (context_id, resource_link)
);

-- The due date that a student's last launch of an activity gave.
CREATE TABLE lti_due_dates (
    activity_id integer NOT NULL REFERENCES lti_activities ON DELETE CASCADE,
    student_id integer NOT NULL REFERENCES students ON DELETE CASCADE,
    due_at timestamptz NOT NULL,
    PRIMARY KEY (student_id, activity_id)
);

-- What each cell of an activity's column should hold.
CREATE TABLE lti_scores (
    activity_id integer NOT NULL REFERENCES lti_activities ON DELETE CASCADE,
    student_id integer NOT NULL REFERENCES students ON DELETE CASCADE,
    grade numeric,
    submission_id bigint,
    revision integer NOT NULL DEFAULT 1,
    stamped_at timestamptz,    -- the timestamp of the last attempt
    told_submission_id bigint, -- the last that the platform has counted as an attempt
    PRIMARY KEY (activity_id, student_id)
);

-- One outbox for webhooks and scores. A cell has one row at most, so its scores cannot overtake each other.
ALTER TABLE webhook_outbox RENAME TO outbox;
ALTER TABLE outbox
    ALTER webhook_id DROP NOT NULL,
    ADD activity_id integer,
    ADD taken_at timestamptz,  -- while an attempt is under way
    ADD CONSTRAINT has_one_receiver CHECK (num_nonnulls(webhook_id, activity_id) = 1),
    ADD UNIQUE (activity_id, student_id),
    ADD FOREIGN KEY (activity_id, student_id) REFERENCES lti_scores ON DELETE CASCADE;
ALTER INDEX webhook_outbox_due RENAME TO outbox_due;
CREATE INDEX outbox_taken ON outbox (taken_at) WHERE taken_at IS NOT NULL;

-- The due date that launches gave. While `due_at` equals it, the platform may move it back.
ALTER TABLE extensions ADD platform_due_at timestamptz;
-- But not before this one, which staff had given until then.
ALTER TABLE extensions ADD staff_due_at timestamptz;
