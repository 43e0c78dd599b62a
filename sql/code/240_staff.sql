-- What course staff do over the API. `ask` is the request's JSON, whose shape the program has checked.

-- The assignment, for a staff key that is about to change something.
CREATE FUNCTION assignment_to_change(key_sha256 bytea, assignment_name text) RETURNS assignments LANGUAGE plpgsql AS $$
DECLARE
    key api_keys := key_find(key_sha256, 'staff');
BEGIN
    PERFORM commit_durably(), act_as('key:' || key.name);
    RETURN assignment_required(key, assignment_name);
END $$;

-- There is no roster, so a name is known by its submissions. One that differs only in case is a slip.
CREATE FUNCTION is_known_student(course integer, student text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM assignments a JOIN submissions s ON s.assignment_id = a.id
    WHERE a.course_id = course AND s.username = student LIMIT 1;
    IF FOUND THEN
        RETURN true;
    END IF;
    PERFORM FROM assignments a JOIN submissions s ON s.assignment_id = a.id
    WHERE a.course_id = course AND lower(s.username) = lower(btrim(student)) LIMIT 1;
    PERFORM require(NOT FOUND,
                    'The student''s submissions have this name in another letter case; write it as the gradebook does');
    RETURN false;
END $$;

CREATE FUNCTION student_summary(assignment assignments, student text) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN allowance_of(assignment, student) || jsonb_build_object(
        'username', student, 'is_known', is_known_student(assignment.course_id, student),
        'grade', (SELECT g.grade FROM grades(assignment.course_id, assignment.id, student, false) g));
END $$;

CREATE FUNCTION whole_number(ask jsonb, key text, most integer) RETURNS integer LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require((ask -> key)::numeric BETWEEN 1 AND most, format('%s must be from 1 to %s', key, most));
    RETURN ask -> key;
END $$;

CREATE FUNCTION api_extend(key_sha256 bytea, assignment_name text, ask jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    assignment assignments := assignment_to_change(key_sha256, assignment_name);
    zone text := (SELECT c.time_zone FROM courses c WHERE c.id = assignment.course_id);
    more extensions := ROW(assignment.id, ask ->> 'username', whole_number(ask, 'days', 366),
                           course_time(ask ->> 'due', zone, 'due', true),
                                   course_time(ask ->> 'close', zone, 'close', true),
                                   whole_number(ask, 'attempts', 1000000), ask ->> 'reason');
    terms extended := terms_of(assignment, more.username);
BEGIN
    IF (ask -> 'remove')::boolean THEN
        DELETE FROM extensions e WHERE e.assignment_id = assignment.id AND e.username = more.username;
        RETURN student_summary(assignment, more.username);
    END IF;
    PERFORM require(ask ?| '{days,due,close,attempts}', 'An extension needs days, due, close or attempts'),
            require(assignment.due_at IS NOT NULL OR NOT ask ?| '{days,due,close}',
                    'This assignment has no deadline to extend'),
            require(assignment.attempts IS NOT NULL OR more.attempts IS NULL, 'This assignment has no limit on attempts'),
            require(more.due_at >= terms.due_at AND more.close_at >= terms.close_at
                    AND add_days(assignment.due_at, more.days, zone) >= CASE WHEN more.days > 0 THEN terms.due_at END
                    AND assignment.attempts + more.attempts >= terms.attempts,
                    'That is less than the student has already, and an extension never takes anything away');
    INSERT INTO extensions AS e VALUES (more.*) ON CONFLICT (assignment_id, username) DO UPDATE
    SET days = greatest(e.days, more.days), due_at = greatest(e.due_at, more.due_at),
           close_at = greatest(e.close_at, more.close_at),
        attempts = greatest(e.attempts, more.attempts), reason = coalesce(more.reason, e.reason);
    RETURN student_summary(assignment, more.username);
END $$;

CREATE FUNCTION api_override(key_sha256 bytea, assignment_name text, ask jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    assignment assignments := assignment_to_change(key_sha256, assignment_name);
    given overrides := ROW(assignment.id, ask ->> 'username', trim_scale(round((ask -> 'grade')::numeric, 4)),
                           ask ->> 'reason');
BEGIN
    IF (ask -> 'remove')::boolean THEN
        DELETE FROM overrides o WHERE o.assignment_id = assignment.id AND o.username = given.username;
    ELSE
        PERFORM require(coalesce(given.grade BETWEEN 0 AND 1000, false), 'An override needs a grade from 0 to 1000 per cent'),
                require(coalesce(given.reason ~ '\S', false), 'An override needs a reason');
        INSERT INTO overrides VALUES (given.*) ON CONFLICT (assignment_id, username) DO UPDATE
        SET grade = given.grade, reason = given.reason;
    END IF;
    RETURN student_summary(assignment, given.username);
END $$;

CREATE FUNCTION api_release(key_sha256 bytea, assignment_name text, ask jsonb) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    assignment assignments := assignment_to_change(key_sha256, assignment_name);
BEGIN
    UPDATE assignments a SET released = (ask -> 'released')::boolean WHERE a.id = assignment.id;
    RETURN jsonb_build_object(
        'released', ask -> 'released', 'time_zone', (SELECT c.time_zone FROM courses c WHERE c.id = assignment.course_id),
        'open_until', CASE WHEN NOT is_after(now(), last_close(assignment), assignment.grace)
          THEN rfc3339(last_close(assignment)) END);
END $$;

-- How it stands, and once it has ended, whose grades it changes.
CREATE FUNCTION api_regrade_status(key_sha256 bytea, assignment_name text, regrade_name text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    assignment assignments := assignment_required(key_find(key_sha256, 'staff'), assignment_name);
    regrade regrades := (SELECT g FROM regrades g WHERE g.id = regrade_name AND g.assignment_id = assignment.id);
    state jsonb;
BEGIN
    IF regrade.id IS NULL THEN
        RETURN refusal('regrade_unknown');
    END IF;
    SELECT jsonb_build_object('id', regrade.id, 'dry_run', regrade.is_trial, 'expired', regrade.expired, 'total', count(*),
                              'done', count(x.run_id),
                              'version', (SELECT v.number FROM versions v WHERE v.id = regrade.version_id))
    INTO state FROM runs r LEFT JOIN results x ON x.run_id = r.id WHERE r.regrade_id = regrade.id;
    IF state -> 'done' <> state -> 'total' THEN
        RETURN state;
    END IF;
    RETURN state || jsonb_build_object(
        'failures', (SELECT coalesce(jsonb_agg(jsonb_build_object('username', s.username, 'job_id', s.job_id,
                                                                  'fault', x.fault) ORDER BY s.id), '[]')
                     FROM runs r JOIN results x ON x.run_id = r.id JOIN submissions s ON s.id = r.submission_id
                     WHERE r.regrade_id = regrade.id AND x.status = 'failed'),
        'changes', (SELECT coalesce(jsonb_agg(jsonb_build_object('assignment_id', a.name, 'username', username,
                                                                 'before', b.grade, 'after', n.grade)
                                              ORDER BY a.id <> assignment.id, a.name, username), '[]')
                    -- Late days can move between assignments, so the others are compared too.
                    FROM (SELECT CASE WHEN c.late_days = 0 THEN assignment.id END AS only_this FROM courses c
                          WHERE c.id = assignment.course_id) scope,
                         LATERAL (SELECT * FROM grades(assignment.course_id, only_this, regrade.username, false,
                                                       regrade.id, false)) b
                    JOIN LATERAL grades(assignment.course_id, only_this, regrade.username, false, regrade.id, true) n
                      USING (assignment_id, username)
                    JOIN assignments a ON a.id = assignment_id
                    WHERE b.grade IS DISTINCT FROM n.grade));
END $$;

-- Runs submissions again on the live version, behind all new ones. The caller makes the id, as for a job.
CREATE FUNCTION api_regrade(key_sha256 bytea, assignment_name text, ask jsonb, regrade_name text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    assignment assignments := assignment_to_change(key_sha256, assignment_name);
    student text := ask ->> 'username';
    only_latest boolean := coalesce((ask -> 'latest')::boolean, false);
    kept bigint[];
    expired integer;
BEGIN
    -- No upload of the course expires until these runs are in the queue.
    PERFORM FROM courses c WHERE c.id = assignment.course_id FOR SHARE;
    SELECT array_agg(id ORDER BY id) FILTER (WHERE is_kept), count(*) FILTER (WHERE NOT is_kept) INTO kept, expired FROM (
        SELECT s.id, s.stored_sha256 IS NOT NULL AS is_kept,
               row_number() OVER (PARTITION BY s.username ORDER BY s.id DESC) AS age
        FROM submissions s LEFT JOIN LATERAL standing(s.id) x ON true
        WHERE s.assignment_id = assignment.id AND s.mode = 'grade' AND s.username = coalesce(student, s.username)
          AND (x.fault = 'submission' AND x.report ? 'cancelled') IS NOT TRUE) candidates
    WHERE age = 1 OR NOT only_latest;
    PERFORM require(student IS NULL OR kept IS NOT NULL OR expired > 0, 'This student has no submission to regrade');
    INSERT INTO regrades VALUES (regrade_name, assignment.id, assignment.live_version_id, only_latest, student,
                                 coalesce((ask -> 'dry_run')::boolean, false), expired) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        WITH again AS (INSERT INTO runs (submission_id, version_id, regrade_id)
                       SELECT id, assignment.live_version_id, regrade_name FROM unnest(kept) id RETURNING id)
        -- Regrades take turns with each other, so a small one need not wait for a large one.
        INSERT INTO queue (run_id, version_id, course_id, priority, turn)
        SELECT id, assignment.live_version_id, assignment.course_id, 2, row_number() OVER (ORDER BY id)
               + coalesce((SELECT min(q.turn) FROM queue q WHERE q.worker_id IS NULL AND q.priority = 2), 0) FROM again;
        NOTIFY gradespool_work;
    END IF;
    RETURN api_regrade_status(key_sha256, assignment_name, regrade_name);
END $$;

CREATE FUNCTION api_gradebook(key_sha256 bytea) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256, 'staff');
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    RETURN jsonb_build_object(
        'assignments', (SELECT coalesce(jsonb_agg(a.name ORDER BY a.due_at, a.name COLLATE "C"), '[]') FROM assignments a
                        WHERE a.course_id = key.course_id AND a.live_version_id IS NOT NULL),
        'students', (SELECT coalesce(jsonb_agg(to_jsonb(student) ORDER BY username COLLATE "C"), '[]') FROM (
            SELECT g.username, jsonb_object_agg(a.name, g.grade) AS grades
            FROM grades(key.course_id, NULL, NULL, false) g JOIN assignments a ON a.id = g.assignment_id GROUP BY 1) student));
END $$;

CREATE FUNCTION grade_json(entry grade) RETURNS jsonb LANGUAGE sql STABLE
RETURN to_jsonb(entry) - '{assignment_id,submission_id,run_id,late_days_before}'::text[] || jsonb_build_object(
    'received_at', rfc3339(entry.received_at), 'job_id', (SELECT s.job_id FROM submissions s WHERE s.id = entry.submission_id),
    'override_reason', (SELECT o.reason FROM overrides o
                        WHERE (o.assignment_id, o.username) = (entry.assignment_id, entry.username)));

CREATE FUNCTION api_grades(key_sha256 bytea, assignment_name text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    assignment assignments := assignment_required(key_find(key_sha256, 'staff'), assignment_name);
BEGIN
    RETURN (SELECT jsonb_build_object('grades', coalesce(jsonb_agg(grade_json(g)), '[]'))
            FROM grades(assignment.course_id, assignment.id, NULL, false) g);
END $$;

-- Each student's submission that counts, or else their latest; with `every`, all of them.
CREATE FUNCTION api_uploads(key_sha256 bytea, assignment_name text, every boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    assignment assignments := assignment_required(key_find(key_sha256, 'staff'), assignment_name);
BEGIN
    RETURN (SELECT jsonb_build_object('uploads', coalesce(jsonb_agg(jsonb_build_object(
                'username', username, 'job_id', job_id, 'filename', filename, 'created_at', rfc3339(received_at),
                'is_expired', stored_sha256 IS NULL) ORDER BY username COLLATE "C", id), '[]'))
            FROM (SELECT s.*, row_number() OVER (PARTITION BY s.username ORDER BY g.submission_id, s.id DESC) AS place
                  FROM submissions s
                  LEFT JOIN grades(assignment.course_id, assignment.id, NULL, false) g ON g.submission_id = s.id
                  WHERE s.assignment_id = assignment.id AND s.mode = 'grade') ranked
            WHERE place = 1 OR every);
END $$;

-- All that bears on a job's grade: its runs, the log of it, of its student and of its assignment, and today's outcome.
CREATE FUNCTION api_history(key_sha256 bytea, job text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    status jsonb := api_status(CASE WHEN (key_find(key_sha256, 'staff')).id IS NOT NULL THEN key_sha256 END, job, NULL);
    submission submissions := (SELECT s FROM submissions s WHERE s.job_id = job);
    course integer := (SELECT a.course_id FROM assignments a WHERE a.id = submission.assignment_id);
BEGIN
    IF NOT status ? 'job' THEN
        RETURN status;
    END IF;
    RETURN status || jsonb_build_object(
        'upload_sha256', encode(submission.upload_sha256, 'hex'),
        'grade', (SELECT grade_json(g) FROM grades(course, submission.assignment_id, submission.username, false) g),
        'runs', (SELECT jsonb_agg(jsonb_build_object(
                     'run', h.run_id, 'version', h.version, 'bundle_sha256', h.bundle_sha256, 'image', h.image, 'node', h.node,
                     'status', h.status, 'score', trim_scale(h.score), 'max_score', trim_scale(h.max_score),
                     'dry_run', h.is_dry_run, 'stands', h.stands) ORDER BY h.run_id) FROM run_history h WHERE h.job_id = job),
        'events', (SELECT jsonb_agg(jsonb_build_object('at', rfc3339(l.at), 'actor', l.actor, 'action', l.action,
                                                       'detail', l.detail) ORDER BY l.id)
                   FROM audit_log l
                   WHERE l.submission_id = submission.id
                      OR (l.submission_id IS NULL AND l.assignment_id IS NULL AND l.action = 'course_changed'
                          AND l.course_id = course)
                      OR (l.submission_id IS NULL AND l.assignment_id = submission.assignment_id AND l.erased_sha256 IS NULL
                          AND coalesce(l.username, submission.username) = submission.username
                          AND l.action ~ '^(policy|extension|override|regrade)_|^published')));
END $$;
