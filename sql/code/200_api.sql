-- What gradespool.fcgi may call. Each function takes the hash of the caller's key and checks it itself, so
-- the API's login alone reads nothing. A refusal is {"refusal": NAME}, and the program words it.
-- Its other keys go to the caller.

CREATE FUNCTION refusal(name text) RETURNS jsonb LANGUAGE sql STABLE RETURN jsonb_build_object('refusal', name);

CREATE VIEW live_workers AS SELECT * FROM workers WHERE heartbeat_at > now() - lease;

CREATE VIEW ready_nodes AS
SELECT * FROM nodes n WHERE NOT n.draining AND n.name IN (SELECT w.node FROM live_workers w WHERE w.trouble IS NULL);

CREATE FUNCTION suits(has text[], dedicated_to text[], required text[]) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN required <@ has AND (dedicated_to IS NULL OR dedicated_to && required);

CREATE FUNCTION queue_info() RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object(
        'queue_length', (SELECT count(*) FROM queue WHERE worker_id IS NULL),
        'active_jobs', (SELECT count(*) FROM queue WHERE worker_id IS NOT NULL),
        'max_concurrent', (SELECT coalesce(sum(cores), 0) FROM ready_nodes));
END $$;

CREATE FUNCTION assignment_for(key api_keys, assignment_name text) RETURNS assignments LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT a FROM assignments a
            WHERE a.course_id = key.course_id AND a.name = assignment_name AND a.live_version_id IS NOT NULL);
END $$;

-- Ends the call with a refusal unless the key works and its course has the assignment.
CREATE FUNCTION assignment_required(key api_keys, assignment_name text) RETURNS assignments LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_for(key, assignment_name);
BEGIN
    IF assignment.id IS NULL THEN
        RAISE EXCEPTION USING MESSAGE = CASE WHEN key.id IS NULL THEN 'key' ELSE 'no_such_assignment' END, ERRCODE = 'GS001';
    END IF;
    RETURN assignment;
END $$;

CREATE FUNCTION api_authenticate(key_sha256 bytea) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256, 'monitor');
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    PERFORM key_note_use(key);
    RETURN jsonb_build_object('role', key.role, 'name', key.name);
END $$;

CREATE FUNCTION api_overview(key_sha256 bytea) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256, 'monitor');
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    RETURN queue_info() || jsonb_build_object(
        -- The last id, since counting would take longer with every term.
        'total_jobs', (SELECT coalesce(max(id), 0) FROM submissions),
        'keys', (SELECT count(*) FROM current_keys k WHERE k.course_id = key.course_id));
END $$;

-- Each course's next submission takes the turn after its last, so courses alternate. A student who is in
-- the queue already takes no turn from the course, and lets ten others pass instead.
CREATE FUNCTION enqueue_run(run runs, course integer, student text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    head bigint := coalesce((SELECT min(turn) FROM queue WHERE worker_id IS NULL AND priority = 1),
                            (SELECT max(turn) FROM queue WHERE worker_id IS NOT NULL AND priority = 1), 0);
    after_course bigint := (SELECT max(turn) + 1 FROM queue WHERE course_id = course AND takes_course_turn);
    after_student bigint := (SELECT max(turn) + 10 FROM queue WHERE course_id = course AND username = student);
BEGIN
    INSERT INTO queue (run_id, version_id, course_id, username, priority, turn, takes_course_turn)
    VALUES (run.id, run.version_id, course, student, 1, greatest(head, after_course, after_student),
            after_student IS NULL);
END $$;

-- Whether at least so many submissions wait. The range of the ids often tells, without counting.
CREATE FUNCTION are_waiting(so_many bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT coalesce(max(id) - min(id) + 1, 0) FROM queue) < so_many THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM queue WHERE worker_id IS NULL AND priority = 1 OFFSET so_many - 1);
END $$;

CREATE FUNCTION receipt(key api_keys, assignment assignments, submission submissions) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('job_id', submission.job_id) || allowance_of(assignment, submission.username)
       || link_to_report(key, jsonb_build_object('id', submission.job_id, 'username', submission.username));

-- The caller makes the job id, so that a call whose reply was lost can be repeated. `waited` is how long the
-- upload has been whole, which a busy service must not count against the student.
CREATE FUNCTION api_submit(key_sha256 bytea, job text, assignment_name text, student text, file_name text,
                           content bytea, address text, max_queue integer, wanted_mode text, once text,
                           waited interval)
RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    assignment assignments;
    received timestamptz := now() - waited;
    obstacle text;
    active text;
    submission submissions;
    run runs;
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    assignment := assignment_for(key, assignment_name);
    IF assignment.id IS NULL THEN
        RETURN refusal('assignment_unknown');
    ELSIF NOT assignment.enabled THEN
        RETURN refusal('assignment_disabled');
    END IF;

    PERFORM commit_durably(), act_as('key:' || key.name), pg_advisory_xact_lock(assignment.id, hashtext(student));
    SELECT * INTO submission FROM submissions s WHERE s.job_id = job;
    IF NOT FOUND AND once IS NOT NULL THEN
        SELECT * INTO submission FROM submissions s
        WHERE s.assignment_id = assignment.id AND s.username = student AND s.idempotency_key = once;
    END IF;
    IF submission.id IS NOT NULL THEN
        RETURN CASE WHEN (submission.upload_sha256, submission.mode) = (sha256(content), wanted_mode)
                    THEN receipt(key, assignment, submission) ELSE refusal('key_reused') END;
    END IF;
    SELECT s.job_id INTO active
    FROM (SELECT * FROM submissions s WHERE s.assignment_id = assignment.id AND s.username = student
          ORDER BY s.id DESC LIMIT 1) s
    WHERE NOT EXISTS (SELECT FROM standing(s.id));
    IF FOUND THEN
        RETURN refusal('active') || jsonb_build_object('existing_job_id', active, 'queue_info', queue_info());
    END IF;
    obstacle := (allowance(assignment, student, received, wanted_mode)).obstacle;
    IF obstacle IS NOT NULL THEN
        RETURN refusal(obstacle) || allowance_of(assignment, student, received);
    END IF;
    IF are_waiting(max_queue) THEN
        RETURN refusal('queue_full');
    END IF;

    INSERT INTO submissions (job_id, assignment_id, username, key_id, address, upload_sha256, stored_sha256, filename,
                             size, mode, idempotency_key, received_at)
    SELECT job, assignment.id, student, key.id, address, digest, digest, file_name, length(content), wanted_mode, once,
           received FROM blob_store(content) digest
    RETURNING * INTO submission;
    INSERT INTO runs (submission_id, version_id) VALUES (submission.id, assignment.live_version_id)
    RETURNING * INTO run;
    PERFORM enqueue_run(run, key.course_id, student);
    -- NOTIFY makes commits take turns. With this many waiting, workers are busy, and any other polls.
    IF NOT are_waiting(2 * (SELECT count(*) FROM workers) + 2) THEN
        NOTIFY gradespool_work;
    END IF;
    RETURN receipt(key, assignment, submission);
END $$;

-- A staff key that names no student reads any job of its course, with nothing withheld.
CREATE FUNCTION api_status(key_sha256 bytea, job text, student text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    for_staff boolean := key.role = 'staff' AND student IS NULL;
    submission submissions;
    assignment assignments;
    found_job jsonb;
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    SELECT * INTO submission FROM submissions s WHERE s.job_id = job;
    SELECT * INTO assignment FROM assignments a WHERE a.id = submission.assignment_id AND a.course_id = key.course_id;
    IF NOT FOUND THEN
        RETURN refusal('job_unknown');
    ELSIF NOT for_staff AND submission.username IS DISTINCT FROM student THEN
        RETURN refusal('not_owner');
    END IF;
    found_job := job_of(submission, assignment, for_staff);
    RETURN jsonb_build_object('job', found_job || link_to_report(key, found_job))
           || allowance_of(assignment, submission.username);
END $$;

CREATE FUNCTION version_of(version versions) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('version', version.number, 'state', version.state, 'log', coalesce(version.log, ''));

-- The policy changes at once. The files become a new version, unless they are those of the last one.
CREATE FUNCTION api_publish(key_sha256 bytea, assignment_name text, settings jsonb, bundle bytea) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256, 'staff');
    assignment assignments;
    version versions;
    digest bytea;
    rebuild boolean := coalesce((settings -> 'rebuild')::boolean, false);
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    PERFORM commit_durably(), act_as('key:' || key.name), course_configure(key.course_id, settings -> 'course');
    INSERT INTO assignments (course_id, name) VALUES (key.course_id, assignment_name) ON CONFLICT DO NOTHING;
    SELECT * INTO assignment FROM assignments a WHERE a.course_id = key.course_id AND a.name = assignment_name
    FOR NO KEY UPDATE;
    PERFORM assignment_configure(assignment, settings);

    digest := blob_store(bundle);
    SELECT * INTO version FROM versions v WHERE v.assignment_id = assignment.id AND v.state <> 'failed'
    ORDER BY v.number DESC LIMIT 1;
    IF version.bundle_sha256 = digest AND version.options = settings -> 'options' AND NOT rebuild THEN
        RETURN version_of(version) || '{"unchanged": true}';
    END IF;
    INSERT INTO versions (assignment_id, number, bundle_sha256, options, rebuilds_image, key_id)
    SELECT assignment.id, coalesce(max(v.number), 0) + 1, digest, settings -> 'options', rebuild, key.id
    FROM versions v WHERE v.assignment_id = assignment.id
    RETURNING * INTO version;
    INSERT INTO queue (version_id, course_id, priority) VALUES (version.id, key.course_id, 0);
    NOTIFY gradespool_work;
    RETURN version_of(version);
END $$;

CREATE FUNCTION api_version(key_sha256 bytea, assignment_name text, version_number integer) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256, 'staff');
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    RETURN coalesce(
        (SELECT version_of(v) || jsonb_build_object('workers', (
             SELECT coalesce(sum(n.cores), 0) FROM ready_nodes n
             WHERE suits(n.labels, n.dedicated_to, ARRAY(SELECT jsonb_array_elements_text(v.options -> 'requires')))))
         FROM versions v JOIN assignments a ON a.id = v.assignment_id
         WHERE a.course_id = key.course_id AND a.name = assignment_name AND v.number = version_number),
        refusal('version_unknown'));
END $$;
