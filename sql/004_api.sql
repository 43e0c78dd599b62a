-- What gradespool.fcgi may call. Each function takes the hash of the caller's key and checks it itself, so
-- the API's login alone reads nothing. A refusal is {"refusal": NAME}, and the program words it.

CREATE FUNCTION refusal(name text) RETURNS jsonb LANGUAGE sql STABLE RETURN jsonb_build_object('refusal', name);

CREATE VIEW live_workers AS SELECT * FROM workers WHERE heartbeat_at > now() - lease;

CREATE FUNCTION queue_info() RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object(
        'queue_length', (SELECT count(*) FROM queue WHERE worker_id IS NULL),
        'active_jobs', (SELECT count(*) FROM queue WHERE worker_id IS NOT NULL),
        'max_concurrent', (SELECT count(*) FROM live_workers));
END $$;

CREATE FUNCTION assignment_for(key api_keys, assignment_name text) RETURNS assignments LANGUAGE sql STABLE AS $$
    SELECT * FROM assignments a WHERE a.course_id = key.course_id AND a.name = assignment_name AND a.live_version_id IS NOT NULL
$$;

CREATE FUNCTION api_authenticate(key_sha256 bytea) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
BEGIN
    RETURN CASE WHEN key.id IS NULL THEN refusal('key') ELSE jsonb_build_object('role', key.role) END;
END $$;

CREATE FUNCTION api_overview(key_sha256 bytea) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    RETURN queue_info() || jsonb_build_object(
        -- The last id, since counting would take longer with every term.
        'total_jobs', (SELECT coalesce(max(id), 0) FROM submissions),
        'keys', (SELECT count(*) FROM api_keys k WHERE k.course_id = key.course_id AND k.replaced_at IS NULL));
END $$;

-- Each course's next submission takes the turn after its last, so courses alternate. A student who is in
-- the queue already takes no turn from the course, and lets ten others pass instead.
CREATE FUNCTION enqueue_run(run runs, course integer, student text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    head bigint := coalesce((SELECT min(turn) FROM queue WHERE worker_id IS NULL AND priority = 1),
                            (SELECT max(turn) FROM queue WHERE worker_id IS NOT NULL), 0);
    after_course bigint := (SELECT max(turn) + 1 FROM queue WHERE course_id = course AND takes_course_turn);
    after_student bigint := (SELECT max(turn) + 10 FROM queue WHERE course_id = course AND username = student);
BEGIN
    INSERT INTO queue (run_id, version_id, course_id, username, priority, turn, takes_course_turn)
    VALUES (run.id, run.version_id, course, student, 1, greatest(head, after_course, after_student),
            after_student IS NULL);
END $$;

CREATE FUNCTION receipt(key api_keys, submission submissions) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('job_id', submission.job_id)
       || link_to_report(key, jsonb_build_object('id', submission.job_id, 'username', submission.username));

-- The caller makes the job id, so that a call whose reply was lost can be repeated.
CREATE FUNCTION api_submit(key_sha256 bytea, job text, assignment_name text, student text, file_name text,
                           content bytea, address text, max_queue integer, wanted_mode text, once text)
RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    assignment assignments;
    active text;
    waiting integer;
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

    PERFORM commit_durably(), pg_advisory_xact_lock(assignment.id, hashtext(student));
    SELECT * INTO submission FROM submissions s WHERE s.job_id = job;
    IF NOT FOUND AND once IS NOT NULL THEN
        SELECT * INTO submission FROM submissions s
        WHERE s.assignment_id = assignment.id AND s.username = student AND s.idempotency_key = once;
    END IF;
    IF submission.id IS NOT NULL THEN
        RETURN CASE WHEN (submission.upload_sha256, submission.mode) = (sha256(content), wanted_mode)
                    THEN receipt(key, submission) ELSE refusal('key_reused') END;
    END IF;
    SELECT s.job_id INTO active
    FROM (SELECT * FROM submissions s WHERE s.assignment_id = assignment.id AND s.username = student
          ORDER BY s.id DESC LIMIT 1) s
    WHERE NOT EXISTS (SELECT FROM runs r JOIN results x ON x.run_id = r.id WHERE r.submission_id = s.id);
    IF FOUND THEN
        RETURN refusal('active') || jsonb_build_object('existing_job_id', active, 'queue_info', queue_info());
    END IF;
    waiting := (SELECT count(*) FROM queue WHERE worker_id IS NULL AND priority = 1);
    IF waiting >= max_queue THEN
        RETURN refusal('queue_full');
    END IF;

    INSERT INTO submissions (job_id, assignment_id, username, key_id, upload_sha256, filename, size, mode,
                             idempotency_key)
    VALUES (job, assignment.id, student, key.id, blob_store(content), file_name, length(content), wanted_mode, once)
    RETURNING * INTO submission;
    INSERT INTO runs (submission_id, version_id) VALUES (submission.id, assignment.live_version_id)
    RETURNING * INTO run;
    PERFORM enqueue_run(run, key.course_id, student);
    PERFORM audit('key:' || key.name, 'submitted', key.course_id, submission.id,
                  jsonb_build_object('run', run.id, 'address', address));
    -- NOTIFY makes commits take turns. With this many waiting, no worker is idle.
    IF waiting <= 2 * (SELECT count(*) FROM workers) THEN
        NOTIFY gradespool_work;
    END IF;
    RETURN receipt(key, submission);
END $$;

-- A staff key that names no student reads any job of its course, with nothing withheld.
CREATE FUNCTION api_status(key_sha256 bytea, job text, student text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    for_staff boolean := key.role = 'staff' AND student IS NULL;
    submission submissions;
    found_job jsonb;
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    SELECT s.* INTO submission FROM submissions s JOIN assignments a ON a.id = s.assignment_id
    WHERE s.job_id = job AND a.course_id = key.course_id;
    IF NOT FOUND THEN
        RETURN refusal('job_unknown');
    ELSIF NOT for_staff AND submission.username IS DISTINCT FROM student THEN
        RETURN refusal('not_owner');
    END IF;
    found_job := job_of(submission, for_staff);
    RETURN jsonb_build_object('job', found_job || link_to_report(key, found_job));
END $$;

CREATE FUNCTION version_of(version versions) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('version', version.number, 'state', version.state, 'log', coalesce(version.log, ''));

-- The policy changes at once. The files become a new version, unless they are those of the last one.
CREATE FUNCTION api_publish(key_sha256 bytea, assignment_name text, settings jsonb, bundle bytea) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    subject jsonb := jsonb_build_object('assignment', assignment_name, 'key', key.name);
    assignment assignments;
    version versions;
    digest bytea;
    rebuild boolean := coalesce((settings -> 'rebuild')::boolean, false);
BEGIN
    IF key.role IS DISTINCT FROM 'staff' THEN
        RETURN refusal('key');
    END IF;
    PERFORM commit_durably();
    INSERT INTO assignments (course_id, name) VALUES (key.course_id, assignment_name) ON CONFLICT DO NOTHING;
    SELECT * INTO assignment FROM assignments a WHERE a.course_id = key.course_id AND a.name = assignment_name
    FOR NO KEY UPDATE;
    UPDATE assignments a SET description = settings ->> 'description', enabled = (settings -> 'enabled')::boolean
    WHERE a.id = assignment.id
      AND (a.description, a.enabled) <> (settings ->> 'description', (settings -> 'enabled')::boolean);
    IF FOUND THEN
        PERFORM audit('key:' || key.name, 'policy_changed', key.course_id, NULL, subject || (settings - '{options,rebuild}'::text[]));
    END IF;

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
    PERFORM audit('key:' || key.name, 'version_uploaded', key.course_id, NULL,
                  subject || jsonb_build_object('version', version.number, 'bundle_sha256', encode(digest, 'hex')));
    NOTIFY gradespool_work;
    RETURN version_of(version);
END $$;

CREATE FUNCTION api_version(key_sha256 bytea, assignment_name text, version_number integer) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
BEGIN
    IF key.role IS DISTINCT FROM 'staff' THEN
        RETURN refusal('key');
    END IF;
    RETURN coalesce(
        (SELECT version_of(v) || jsonb_build_object('workers', (SELECT count(*) FROM live_workers))
         FROM versions v JOIN assignments a ON a.id = v.assignment_id
         WHERE a.course_id = key.course_id AND a.name = assignment_name AND v.number = version_number),
        refusal('version_unknown'));
END $$;
