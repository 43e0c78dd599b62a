-- Webhooks tell of the grades that differ from what they last told.

CREATE TABLE announced (
    webhook_id integer NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    student_id integer NOT NULL REFERENCES students ON DELETE CASCADE,
    assignment_id integer NOT NULL REFERENCES assignments ON DELETE CASCADE,
    grade numeric,  -- as the student sees it
    is_pending boolean NOT NULL,
    PRIMARY KEY (webhook_id, student_id, assignment_id)
);

-- Where that comparison is due. Rows are only added and removed, so no two writers wait for each other.
CREATE TABLE grades_to_compare (
    course_id integer NOT NULL,
    student_id integer,   -- null for all of them
    submission_id bigint  -- with a new result that counts, which is news even if the grade stays
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);

-- Nothing is known of what was told before, so each grade is told once more.
INSERT INTO grades_to_compare (course_id) SELECT DISTINCT course_id FROM webhooks;
