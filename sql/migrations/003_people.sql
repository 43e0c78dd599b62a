-- A student becomes a row. A submission gets a sender, and owners, to whom it counts.

CREATE TABLE students (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    course_id integer NOT NULL REFERENCES courses,
    username text NOT NULL,  -- as the platform sends it; another letter case is another student
    UNIQUE (course_id, username)
);

INSERT INTO students (course_id, username)
SELECT a.course_id, named.username
FROM (SELECT assignment_id, username FROM submissions
      UNION SELECT assignment_id, username FROM extensions
      UNION SELECT assignment_id, username FROM overrides
      UNION SELECT assignment_id, username FROM regrades WHERE username IS NOT NULL
      UNION SELECT assignment_id, username FROM webhook_outbox) named
JOIN assignments a ON a.id = named.assignment_id
GROUP BY 1, 2 ORDER BY 1, 2;
ANALYZE students;

CREATE FUNCTION pg_temp.student_in_course(course integer, name text) RETURNS integer LANGUAGE sql STABLE
RETURN (SELECT s.id FROM students s WHERE s.course_id = course AND s.username = name);

CREATE FUNCTION pg_temp.student_in_assignment(assignment integer, name text) RETURNS integer LANGUAGE sql STABLE
RETURN (SELECT s.id FROM students s
        WHERE s.course_id = (SELECT a.course_id FROM assignments a WHERE a.id = assignment) AND s.username = name);

-- Changing a column's type writes its table once, where an update would leave it half empty.
DROP INDEX submissions_by_student;
ALTER TABLE submissions ALTER username TYPE integer USING pg_temp.student_in_assignment(assignment_id, username);
ALTER TABLE extensions ALTER username TYPE integer USING pg_temp.student_in_assignment(assignment_id, username);
ALTER TABLE overrides ALTER username TYPE integer USING pg_temp.student_in_assignment(assignment_id, username);
ALTER TABLE regrades ALTER username TYPE integer USING pg_temp.student_in_assignment(assignment_id, username);
ALTER TABLE webhook_outbox ALTER username TYPE integer USING pg_temp.student_in_assignment(assignment_id, username);
ALTER TABLE queue ALTER username TYPE integer USING pg_temp.student_in_course(course_id, username);
DROP FUNCTION pg_temp.student_in_course, pg_temp.student_in_assignment;

ALTER TABLE submissions RENAME username TO sender_id;
ALTER TABLE extensions RENAME username TO student_id;
ALTER TABLE overrides RENAME username TO student_id;
ALTER TABLE regrades RENAME username TO student_id;
ALTER TABLE webhook_outbox RENAME username TO student_id;
ALTER TABLE queue RENAME username TO sender_id;

ALTER TABLE submissions ADD FOREIGN KEY (sender_id) REFERENCES students, ADD UNIQUE (assignment_id, id);
ALTER TABLE extensions ADD FOREIGN KEY (student_id) REFERENCES students;
ALTER TABLE overrides ADD FOREIGN KEY (student_id) REFERENCES students;
ALTER TABLE regrades ADD FOREIGN KEY (student_id) REFERENCES students;
ALTER TABLE webhook_outbox ADD FOREIGN KEY (student_id) REFERENCES students;

-- Written with the submission. Grades, attempts and who may read a job all go by this, and never by the sender.
CREATE TABLE owners (
    assignment_id integer NOT NULL,  -- the submission's, so that one index finds a student's work
    student_id integer NOT NULL,
    submission_id bigint NOT NULL
);
INSERT INTO owners SELECT assignment_id, sender_id, id FROM submissions ORDER BY id;
ALTER TABLE owners
    ADD PRIMARY KEY (assignment_id, student_id, submission_id),
    ADD FOREIGN KEY (student_id) REFERENCES students,
    ADD FOREIGN KEY (assignment_id, submission_id) REFERENCES submissions (assignment_id, id);
CREATE INDEX owners_by_submission ON owners (submission_id);

ANALYZE submissions, owners, extensions, overrides;
