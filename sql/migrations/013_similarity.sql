-- Searches for similar submissions. An assignment keeps its latest.

ALTER TABLE courses ADD copied_from integer REFERENCES courses;
UPDATE courses c SET copied_from = original.id FROM audit_log l JOIN courses original ON original.name = l.detail ->> 'other'
WHERE l.course_id = c.id AND l.action = 'course_connected' AND l.detail ->> 'choice' = 'copy';

CREATE TABLE searches (
    id text COLLATE "C" PRIMARY KEY,
    assignment_id integer NOT NULL UNIQUE REFERENCES assignments,
    with_attempts boolean NOT NULL,
    with_earlier boolean NOT NULL,  -- the courses that this one was copied from
    known bytea,                    -- an archive of solutions, until the search has ended
    asked_at timestamptz NOT NULL DEFAULT now(),
    worker_id uuid,
    claims integer NOT NULL DEFAULT 0,
    outcome jsonb                   -- null until it has ended; then its figures, or an `error`
);
CREATE INDEX searches_open ON searches (asked_at) WHERE outcome IS NULL;

-- What a search found in a pair or a group. A row goes with its submission, and with that one's upload.
CREATE TABLE search_works (
    search_id text COLLATE "C" NOT NULL REFERENCES searches ON DELETE CASCADE,
    number integer NOT NULL,
    submission_id bigint REFERENCES submissions ON DELETE CASCADE,
    known_name text,
    group_number integer,
    texts jsonb,  -- by path, as they were compared; only if it is in a pair
    PRIMARY KEY (search_id, number),
    CONSTRAINT is_a_submission_or_known CHECK (num_nonnulls(submission_id, known_name) = 1)
);
CREATE INDEX search_works_by_submission ON search_works (submission_id);

CREATE TABLE search_pairs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,  -- within a search, in the order of their ranks
    search_id text COLLATE "C" NOT NULL,
    a integer NOT NULL,
    b integer NOT NULL,
    score numeric NOT NULL CHECK (score BETWEEN 0 AND 1),
    a_passages jsonb NOT NULL,  -- by path, the first and last line of each
    b_passages jsonb NOT NULL,
    UNIQUE (search_id, a, b),
    FOREIGN KEY (search_id, a) REFERENCES search_works ON DELETE CASCADE,
    FOREIGN KEY (search_id, b) REFERENCES search_works ON DELETE CASCADE
);
