-- A student may have several submissions of one assignment in the queue.

ALTER TABLE queue ADD assignment_id integer;
UPDATE queue q SET assignment_id = (SELECT v.assignment_id FROM versions v WHERE v.id = q.version_id);
ALTER TABLE queue ALTER assignment_id SET NOT NULL;
