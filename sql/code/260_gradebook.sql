-- What staff read: grades with nothing withheld, uploads, and how a grade came about.

CREATE FUNCTION api_gradebook(who caller) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object(
        'assignments', (SELECT coalesce(jsonb_agg(a.name ORDER BY a.due_at, a.name COLLATE "C"), '[]') FROM assignments a
                        WHERE a.course_id = who.course_id AND a.live_version_id IS NOT NULL),
        'students', (SELECT coalesce(jsonb_agg(to_jsonb(student) ORDER BY username COLLATE "C"), '[]') FROM (
            SELECT g.username, jsonb_object_agg(a.name, g.grade) AS grades,
                   coalesce(jsonb_agg(a.name ORDER BY a.name) FILTER (WHERE g.is_pending), '[]') AS pending
            FROM grades(who.course_id, NULL, NULL, false) g JOIN assignments a ON a.id = g.assignment_id GROUP BY 1) student));
END $$;

CREATE FUNCTION grade_json(entry grade) RETURNS jsonb LANGUAGE sql STABLE
RETURN to_jsonb(entry) - '{assignment_id,student_id,submission_id,run_id,late_days_before,days_are_open}'::text[]
|| jsonb_build_object(
    'received_at', rfc3339(entry.received_at), 'job_id', (SELECT s.job_id FROM submissions s WHERE s.id = entry.submission_id),
    'override_reason', (SELECT o.reason FROM overrides o
                        WHERE (o.assignment_id, o.student_id) = (entry.assignment_id, entry.student_id)));

CREATE FUNCTION api_grades(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
BEGIN
    RETURN (SELECT jsonb_build_object('grades', coalesce(jsonb_agg(grade_json(g)), '[]'))
            FROM grades(assignment.course_id, assignment.id, NULL, false) g);
END $$;

-- Each student's submission that counts, or else their latest; with `every`, all of them. `typed` may name one student.
CREATE FUNCTION api_uploads(who caller, assignment_name text, every boolean, typed text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    name text := meant_name(who.course_id, typed);
    assignment assignments := assignment_required(who, assignment_name);
BEGIN
    RETURN (
        WITH ranked AS (
            SELECT s.*, p.username, row_number() OVER (PARTITION BY s.owner_id ORDER BY g.submission_id, s.id DESC) AS place
            FROM owned s JOIN students p ON p.id = s.owner_id
            LEFT JOIN grades(who.course_id, assignment.id, NULL, false) g
                ON (g.student_id, g.submission_id) = (s.owner_id, s.id)
            WHERE s.assignment_id = assignment.id AND s.mode = 'grade' AND (name IS NULL OR p.username = name))
        SELECT jsonb_build_object('uploads', coalesce(jsonb_agg(jsonb_build_object(
                   'username', username, 'job_id', job_id, 'filename', filename, 'created_at', rfc3339(received_at),
                   'is_expired', stored_sha256 IS NULL) ORDER BY username COLLATE "C", id), '[]'))
        FROM ranked WHERE place = 1 OR every);
END $$;

-- All that bears on a job's grade: its runs, the log of it, of its student and of its assignment, and today's outcome.
CREATE FUNCTION api_history(who caller, job text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    submission submissions := (SELECT s FROM submissions s WHERE s.job_id = job);
    sender text := username_of(submission.sender_id);
    status jsonb;
BEGIN
    -- The history is whole, even for staff who name a student.
    who.username := NULL;
    status := api_status(who, job);
    IF NOT status ? 'job' THEN
        RETURN status;
    END IF;
    RETURN status || jsonb_build_object(
        'upload_sha256', encode(submission.upload_sha256, 'hex'),
        'grade', (SELECT grade_json(g)
                  FROM grades(who.course_id, submission.assignment_id, ARRAY[submission.sender_id], false) g),
        'runs', (SELECT jsonb_agg(jsonb_build_object(
                     'run', h.run_id, 'version', h.version, 'bundle_sha256', h.bundle_sha256, 'image', h.image, 'node', h.node,
                     'status', h.status, 'score', trim_scale(h.score), 'max_score', trim_scale(h.max_score),
                     'dry_run', h.is_dry_run, 'stands', h.stands, 'cause', failure_cause(h.report)) ORDER BY h.run_id)
                 FROM run_history h WHERE h.job_id = job),
        'events', (SELECT jsonb_agg(jsonb_build_object('at', rfc3339(l.at), 'actor', l.actor, 'action', l.action,
                                                       'detail', l.detail) ORDER BY l.id)
                   FROM audit_log l
                   WHERE l.submission_id = submission.id
                      OR (l.submission_id IS NULL AND l.assignment_id IS NULL AND l.action = 'course_changed'
                          AND l.course_id = who.course_id)
                      OR (l.submission_id IS NULL AND l.assignment_id = submission.assignment_id AND l.erased_sha256 IS NULL
                          AND (l.username IS NULL OR l.username = sender)
                          AND l.action ~ '^(policy|extension|override|regrade)_|^published')));
END $$;

-- Of each student's grade, with nothing withheld.
CREATE FUNCTION api_assignment_overview(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
BEGIN
    RETURN (
        WITH everyone AS (SELECT * FROM grades(assignment.course_id, assignment.id, NULL, false)),
             graded AS (SELECT run_id, grade AS percent FROM everyone
                        WHERE (run_id IS NOT NULL AND NOT is_pending) OR is_override)
        SELECT jsonb_build_object(
            'description', assignment.description,
            'time_zone', (SELECT c.time_zone FROM courses c WHERE c.id = assignment.course_id),
            'students', (SELECT count(*) FROM graded),
            'pending', (SELECT count(*) FROM everyone WHERE is_pending),
            'median', (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY percent) FROM graded),
            'histogram', (SELECT jsonb_agg((SELECT count(*) FROM graded WHERE least(greatest(floor(percent / 10), 0), 9) = band
                                            AND percent IS NOT NULL) ORDER BY band) FROM generate_series(0, 9) AS band),
            'failed_tests', (SELECT coalesce(jsonb_agg(to_jsonb(t)), '[]') FROM (
                SELECT test ->> 'name' AS name, count(*) AS students
                FROM graded JOIN results x USING (run_id), jsonb_array_elements(x.report -> 'tests') AS test
                WHERE test ->> 'verdict' NOT IN ('passed', 'skipped') GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10) t),
            'faults', (SELECT coalesce(jsonb_agg(to_jsonb(f)), '[]') FROM (
                SELECT e.job_id, username_of(e.sender_id) AS username, x.fault, rfc3339(e.received_at) AS received_at,
                       right(x.report ->> 'log', 2000) AS log
                FROM submissions e, standing(e.id) x WHERE e.assignment_id = assignment.id AND (x.fault <> 'submission'
                    OR (x.fault IS NOT NULL AND EXISTS (SELECT FROM visible_parts v WHERE v.submission_id = e.id)))
                -- Those that keep a grade pending come first, and beside the latest ten.
                ORDER BY e.id IN (SELECT submission_id FROM everyone WHERE is_pending) DESC, e.id DESC
                LIMIT 10 + (SELECT least(count(*), 100) FROM everyone WHERE is_pending)) f),
            'flags', (SELECT coalesce(jsonb_agg(to_jsonb(f)), '[]') FROM (
                SELECT e.job_id, username_of(e.sender_id) AS username, rfc3339(e.received_at) AS received_at,
                       x.report -> 'flags' AS flags
                FROM submissions e, standing(e.id) x
                WHERE e.assignment_id = assignment.id
                  AND e.id IN (SELECT l.submission_id FROM audit_log l
                               WHERE l.action = 'flagged' AND l.assignment_id = assignment.id)
                  AND x.report ? 'flags'
                ORDER BY e.id DESC LIMIT 100) f),
            'queue', queue_info() || jsonb_build_object('own', (
                SELECT count(*) FROM queue q JOIN versions v ON v.id = q.version_id
                WHERE v.assignment_id = assignment.id AND q.run_id IS NOT NULL))));
END $$;
