-- A student may have several submissions of one assignment in the queue.

ALTER TABLE queue ADD assignment_id integer;
UPDATE queue q SET assignment_id = (SELECT v.assignment_id FROM versions v WHERE v.id = q.version_id);
ALTER TABLE queue ALTER assignment_id SET NOT NULL;

-- Whether it was taken beyond the student's attempts or cooldown, in case an earlier one gives its attempt back.
ALTER TABLE queue ADD is_conditional boolean NOT NULL DEFAULT false;
