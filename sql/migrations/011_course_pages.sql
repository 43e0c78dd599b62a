-- Rosters, assistants, teams and adjustments, and what the pages read.

ALTER TABLE api_keys
    DROP CONSTRAINT api_keys_role_check,
    ADD CONSTRAINT api_keys_role_check CHECK (role IN ('client', 'assistant', 'staff', 'monitor'));

-- As the roster gave them. They stay when somebody leaves it.
ALTER TABLE students
    ADD name text,
    ADD email text,
    ADD sis_id text,     -- the university's number for them
    ADD canvas_id text,  -- Canvas's own, which its import trusts above all else
    ADD section text,
    ADD role text NOT NULL DEFAULT 'student' CHECK (role IN ('student', 'assistant', 'staff')),
    ADD is_listed boolean NOT NULL DEFAULT false,
    -- Staff wrote this name, perhaps in another letter case than the platform's, so any will find it.
    ADD is_from_staff boolean NOT NULL DEFAULT false;
CREATE INDEX students_from_staff ON students (course_id, lower(username COLLATE "und-x-icu")) WHERE is_from_staff;
CREATE INDEX students_listed ON students (course_id) WHERE is_listed;

-- Who will own the next submission of each. What was handed in earlier keeps its owners.
CREATE TABLE team_members (
    assignment_id integer NOT NULL REFERENCES assignments,
    student_id integer NOT NULL REFERENCES students,
    team text NOT NULL CHECK (team ~ '\S'),
    PRIMARY KEY (assignment_id, student_id)
);
CREATE INDEX team_members_by_team ON team_members (assignment_id, team);

-- A team's submission outlives the erasure of its sender.
ALTER TABLE submissions ALTER sender_id DROP NOT NULL;

CREATE TABLE adjustments (
    assignment_id integer NOT NULL REFERENCES assignments,
    student_id integer NOT NULL REFERENCES students,
    points numeric NOT NULL CHECK (points BETWEEN -1000 AND 1000),  -- percentage points
    comment text NOT NULL CHECK (comment ~ '\S'),
    PRIMARY KEY (assignment_id, student_id)
);

-- The files of a version that students may read.
CREATE TABLE handouts (
    version_id integer NOT NULL REFERENCES versions ON DELETE CASCADE,
    path text COLLATE "C" NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (version_id, path)
);

-- What a class's statistics need of a report, so that they need not open it.
CREATE TABLE result_summaries (
    run_id bigint PRIMARY KEY REFERENCES results ON DELETE CASCADE,
    test_list bigint NOT NULL,  -- a hash of the tests' names
    -- Six digits for each test, which are 000001 if it failed. So one sum counts a class's failures of every test.
    failures numeric NOT NULL,
    answers integer[] NOT NULL,  -- for each test, a hash of how it failed, or 0
    build_failed boolean NOT NULL,
    unmet text
);

CREATE INDEX results_faults ON results (submission_id) WHERE fault <> 'submission' AND NOT is_trial;
