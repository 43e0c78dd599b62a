-- What staff read: grades with nothing withheld, uploads, and how a grade came about.

-- For those students, or with null for all.
CREATE FUNCTION gradebook_json(course integer, student_ids integer[]) RETURNS jsonb LANGUAGE plpgsql STABLE
SET enable_nestloop = off AS $$
BEGIN
    RETURN jsonb_build_object(
        'assignments', (SELECT coalesce(jsonb_agg(a.name ORDER BY a.due_at, a.name COLLATE "C"), '[]') FROM assignments a
                        WHERE a.course_id = course AND a.live_version_id IS NOT NULL),
        'has_roster', has_roster(course),
        'students', (
            SELECT coalesce(jsonb_agg(person_json(p) || jsonb_build_object('grades', r.grades, 'pending', r.pending)
                                      ORDER BY p.username COLLATE "C"), '[]')
            FROM (SELECT g.student_id, jsonb_object_agg(a.name, g.grade) AS grades,
                         coalesce(jsonb_agg(a.name ORDER BY a.name) FILTER (WHERE g.is_pending), '[]') AS pending
                  FROM class_grades(course, NULL, student_ids) g JOIN assignments a ON a.id = g.assignment_id
                  WHERE a.course_id = course GROUP BY 1) r
            JOIN students p ON p.id = r.student_id WHERE p.course_id = course));
END $$;

CREATE FUNCTION api_gradebook(who caller) RETURNS jsonb LANGUAGE sql STABLE RETURN gradebook_json(who.course_id, NULL);

-- A hundred of the students whose name, username, number or section holds `search`, after the first `skipped`.
CREATE FUNCTION api_gradebook_part(who caller, search text, skipped integer) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    found_ids integer[] := ARRAY(
        SELECT p.id FROM students p
        WHERE p.course_id = who.course_id AND ((p.is_listed AND p.role = 'student') OR has_handed_in(p))
          AND (search IS NULL OR strpos(folded(concat_ws(' ', p.username, p.name, p.sis_id, p.section)), folded(search)) > 0)
        ORDER BY p.username COLLATE "C");
BEGIN
    RETURN gradebook_json(who.course_id, found_ids[skipped + 1 : skipped + 100])
           || jsonb_build_object('found', cardinality(found_ids));
END $$;

CREATE FUNCTION api_grades(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
BEGIN
    RETURN (SELECT jsonb_build_object('has_roster', has_roster(who.course_id), 'grades', coalesce(jsonb_agg(
                grade_json(g) || jsonb_build_object(
                    'name', (SELECT p.name FROM students p WHERE p.id = g.student_id),
                    'team', (SELECT m.team FROM team_members m
                             WHERE (m.assignment_id, m.student_id) = (assignment.id, g.student_id)))
                ORDER BY g.username COLLATE "C"), '[]'))
            FROM class_grades(assignment.course_id, assignment.id, NULL) g);
END $$;

-- Each student's submission that counts, or else their latest; with `every`, all of them. `typed` may name one student.
CREATE FUNCTION api_uploads(who caller, assignment_name text, every boolean, typed text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    wanted text := meant_name(who.course_id, typed);
    assignment assignments := assignment_required(who, assignment_name);
BEGIN
    RETURN (
        WITH ranked AS (
            SELECT s.*, p.username, row_number() OVER (PARTITION BY s.owner_id ORDER BY g.submission_id, s.id DESC) AS place
            FROM owned s JOIN students p ON p.id = s.owner_id
            LEFT JOIN grades(who.course_id, assignment.id, NULL, false) g
                ON (g.student_id, g.submission_id) = (s.owner_id, s.id)
            WHERE s.assignment_id = assignment.id AND s.mode = 'grade' AND (wanted IS NULL OR p.username = wanted))
        SELECT jsonb_build_object('uploads', coalesce(jsonb_agg(jsonb_build_object(
                   'username', username, 'job_id', job_id, 'filename', filename, 'created_at', rfc3339(received_at),
                   'is_expired', stored_sha256 IS NULL) ORDER BY username COLLATE "C", id), '[]'))
        FROM ranked WHERE place = 1 OR every);
END $$;

CREATE FUNCTION event_json(event audit_log) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('at', rfc3339(event.at), 'actor', event.actor, 'action', event.action, 'detail', event.detail);

-- All that bears on a job's grade: its runs, the log of it, of its student and of its assignment, and today's outcome.
CREATE FUNCTION api_history(who caller, job text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    submission submissions := (SELECT s FROM submissions s WHERE s.job_id = job);
    sender text := username_of(first_owner(submission));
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
                  FROM grades(who.course_id, submission.assignment_id, ARRAY[first_owner(submission)], false) g),
        'runs', (SELECT jsonb_agg(jsonb_build_object(
                     'run', h.run_id, 'version', h.version, 'bundle_sha256', h.bundle_sha256, 'image', h.image, 'node', h.node,
                     'status', h.status, 'score', trim_scale(h.score), 'max_score', trim_scale(h.max_score),
                     'dry_run', h.is_dry_run, 'stands', h.stands, 'cause', failure_cause(h.report)) ORDER BY h.run_id)
                 FROM run_history h WHERE h.job_id = job),
        'events', (SELECT jsonb_agg(event_json(l) ORDER BY l.id)
                   FROM audit_log l
                   WHERE l.submission_id = submission.id
                      OR (l.submission_id IS NULL AND l.assignment_id IS NULL AND l.action = 'course_changed'
                          AND l.course_id = who.course_id)
                      OR (l.submission_id IS NULL AND l.assignment_id = submission.assignment_id AND l.erased_sha256 IS NULL
                          AND (l.username IS NULL OR l.username = sender)
                          AND l.action ~ '^(policy|extension|override|adjustment|team|regrade)_|^published')));
END $$;
