-- The queue, and the nodes that are ready for it. A row's priority is 0 for a version to prepare, 1 for a
-- submission, 2 for the withheld part of one, and 3 for a regrade.

CREATE FUNCTION copy_needs() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    SELECT ARRAY(SELECT jsonb_array_elements_text(v.options -> 'requires')),
           least(greatest(ceil((v.options #> '{resources,cpu_limit}')::numeric), 1), 1000000), coalesce(v.memory, 0),
           v.assignment_id
    INTO NEW.labels, NEW.cores, NEW.memory, NEW.assignment_id FROM versions v WHERE v.id = NEW.version_id;
    RETURN NEW;
END $$;
CREATE TRIGGER copy_needs BEFORE INSERT ON queue FOR EACH ROW EXECUTE FUNCTION copy_needs();

CREATE VIEW live_workers AS SELECT * FROM workers WHERE heartbeat_at > now() - lease;

CREATE VIEW ready_nodes AS
SELECT * FROM nodes n WHERE NOT n.draining AND n.name IN (SELECT w.node FROM live_workers w WHERE w.trouble IS NULL);

CREATE FUNCTION suits(has text[], dedicated_to text[], required text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN required <@ has AND (dedicated_to IS NULL OR dedicated_to && required);

-- Students see this, so it leaves withheld parts out.
CREATE FUNCTION queue_info() RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object(
        'queue_length', (SELECT count(*) FROM queue WHERE worker_id IS NULL AND NOT gave_way AND priority <> 2),
        'active_jobs', (SELECT count(*) FROM queue WHERE worker_id IS NOT NULL AND priority <> 2),
        'max_concurrent', (SELECT coalesce(sum(cores), 0) FROM ready_nodes));
END $$;

-- Each course's next submission takes the turn after its last, so courses alternate. A student who is in
-- the queue already takes no turn from the course, and lets ten others pass instead.
CREATE FUNCTION enqueue_run(run runs, course integer, sender integer, conditional boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    head bigint := coalesce((SELECT min(turn) FROM queue WHERE worker_id IS NULL AND priority = 1 AND NOT gave_way),
                            (SELECT max(turn) FROM queue WHERE worker_id IS NOT NULL AND priority = 1 AND NOT gave_way), 0);
    after_course bigint := (SELECT max(turn) + 1 FROM queue WHERE course_id = course AND takes_course_turn);
    after_student bigint := (SELECT max(turn) + 10 FROM queue WHERE course_id = course AND sender_id = sender);
BEGIN
    INSERT INTO queue (run_id, version_id, course_id, sender_id, priority, turn, takes_course_turn, is_conditional)
    VALUES (run.id, run.version_id, course, sender, 1, greatest(head, after_course, after_student),
            after_student IS NULL, conditional);
END $$;

-- A student's submissions of an assignment start in order, since a grader may look at how the earlier ones ended. A suite
-- does not, so one that gives way holds nothing back. `giving_way` is one that is about to.
CREATE FUNCTION is_held_back(entry queue, giving_way bigint DEFAULT NULL) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- A regrade must not grade what may yet prove to have no attempt.
    IF entry.priority = 3 THEN
        RETURN EXISTS (SELECT FROM runs again JOIN runs first USING (submission_id) JOIN queue q ON q.run_id = first.id
                       WHERE again.id = entry.run_id AND q.is_conditional);
    END IF;
    RETURN EXISTS (SELECT FROM queue q
                   WHERE q.course_id = entry.course_id AND q.sender_id = entry.sender_id
                     AND q.assignment_id = entry.assignment_id AND q.id < entry.id
                     AND NOT q.gave_way AND q.id IS DISTINCT FROM giving_way);
END $$;

-- Whether at least so many submissions wait. The range of the ids often tells, without counting.
CREATE FUNCTION are_waiting(so_many bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT coalesce(max(id) - min(id) + 1, 0) FROM queue) < so_many THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM queue WHERE worker_id IS NULL AND priority = 1 OFFSET so_many - 1);
END $$;

CREATE FUNCTION api_overview(who caller) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN queue_info() || jsonb_build_object(
        -- The last id, since counting would take longer with every term.
        'total_jobs', (SELECT coalesce(max(id), 0) FROM submissions),
        'keys', (SELECT count(*) FROM current_keys k WHERE k.course_id = who.course_id));
END $$;

CREATE FUNCTION cancelled_report(why text) RETURNS jsonb LANGUAGE sql STABLE
RETURN '{"status": "failed", "fault": "submission", "score": null, "max_score": null, "tests": [], "cancelled": true}'
       || jsonb_build_object('error', why);

CREATE FUNCTION is_cancelled(submission bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM results x WHERE x.submission_id = submission AND x.fault = 'submission'
                   AND x.report ? 'cancelled');
END $$;

-- Returns false if its run has begun, or a regrade has got to it first. One that gets to it later finds it cancelled.
CREATE FUNCTION cancel_waiting(submission bigint, why text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    entry queue;
BEGIN
    PERFORM FROM runs r JOIN queue q ON q.run_id = r.id WHERE r.submission_id = submission ORDER BY q.id FOR UPDATE OF q;
    SELECT q.* INTO entry FROM runs r JOIN queue q ON q.run_id = r.id
    WHERE r.submission_id = submission AND q.priority = 1 AND q.worker_id IS NULL AND NOT q.gave_way;
    IF NOT FOUND OR EXISTS (SELECT FROM standing(submission)) THEN
        RETURN false;
    END IF;
    PERFORM finish_run(entry, cancelled_report(why));
    RETURN true;
END $$;
