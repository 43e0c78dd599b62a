-- The students who could once read some of an assignment's withheld tests. An extension, a later
-- date or undoing a release takes them out of sight again, but not out of mind.
CREATE TABLE exposures (
    assignment_id integer NOT NULL REFERENCES assignments ON DELETE CASCADE,
    student_id integer NOT NULL REFERENCES students ON DELETE CASCADE,
    PRIMARY KEY (assignment_id, student_id)
);
