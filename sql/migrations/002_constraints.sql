-- What the code has always kept to, now stated.

ALTER TABLE queue
    ADD CONSTRAINT priority_suits_the_work CHECK (CASE WHEN run_id IS NULL THEN priority = 0 ELSE priority IN (1, 2) END),
    ADD FOREIGN KEY (version_id) REFERENCES versions;

ALTER TABLE versions ADD UNIQUE (assignment_id, id);
ALTER TABLE assignments
    DROP CONSTRAINT assignments_live_version_id_fkey,
    ADD CONSTRAINT live_version_is_its_own FOREIGN KEY (id, live_version_id) REFERENCES versions (assignment_id, id);
