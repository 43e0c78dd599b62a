-- How much of their allowance of submits each student has used: it is whole again at `whole_at`.
CREATE UNLOGGED TABLE submit_allowances (
    course_id integer NOT NULL,
    username text NOT NULL,
    whole_at timestamptz NOT NULL,
    PRIMARY KEY (course_id, username)
) WITH (fillfactor = 70);
