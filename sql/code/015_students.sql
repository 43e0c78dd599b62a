-- Students, and the submissions that they own.

-- Null for a name that the course has not met.
CREATE FUNCTION student_find(course integer, name text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT s.id FROM students s WHERE s.course_id = course AND s.username = name);
END $$;

-- Makes the row if there is none. The lock keeps it from being erased until the caller has referred to it.
CREATE FUNCTION student_enrol(course integer, name text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    student integer;
BEGIN
    LOOP
        SELECT s.id INTO student FROM students s WHERE s.course_id = course AND s.username = name FOR KEY SHARE;
        EXIT WHEN FOUND;
        INSERT INTO students (course_id, username) VALUES (course, name) ON CONFLICT DO NOTHING RETURNING id INTO student;
        EXIT WHEN FOUND;
    END LOOP;
    RETURN student;
END $$;

CREATE FUNCTION username_of(student integer) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT s.username FROM students s WHERE s.id = student);
END $$;

-- Each submission, once for each of its owners.
CREATE VIEW owned AS
SELECT o.assignment_id, o.student_id AS owner_id, o.submission_id AS id,
       s.job_id, s.mode, s.received_at, s.filename, s.stored_sha256,
       v.submission_id IS NOT NULL AS has_visible_part, v.counts AS part_counts, v.shown_percents AS part_percents
FROM owners o JOIN submissions s ON s.id = o.submission_id LEFT JOIN visible_parts v ON v.submission_id = o.submission_id;
