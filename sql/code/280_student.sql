-- One student across the course, and one job among their others.

-- For each assignment in the caller's reach, the student's grade and terms. Staff `typed` a name, and see it all.
CREATE FUNCTION api_student(who caller, typed text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    for_staff boolean := sees_everything(who);
    course courses := (SELECT c FROM courses c WHERE c.id = who.course_id);
    student students;
    graded grade[];
BEGIN
    SELECT * INTO student FROM students p
    WHERE p.id = CASE WHEN for_staff THEN student_find(course.id, meant_name(course.id, typed)) ELSE who.student_id END;
    student.username := coalesce(student.username, who.username, typed);
    PERFORM require(student.username IS NOT NULL, 'Name the student');
    graded := ARRAY(SELECT grades(course.id, NULL, ARRAY[student.id], as_student => NOT for_staff));
    RETURN CASE WHEN for_staff THEN person_json(student) || jsonb_build_object('is_known', is_known(student))
                ELSE jsonb_build_object('username', student.username, 'name', student.name) END
        || jsonb_build_object(
            'time_zone', course.time_zone,
            'late_days_left', CASE WHEN course.late_days > 0
                                   THEN course.late_days - (SELECT coalesce(sum(g.late_days_used), 0) FROM unnest(graded) g) END,
            'assignments', (
                SELECT coalesce(jsonb_agg(standing_json(a, student.id, g, for_staff) ORDER BY a.due_at, a.name COLLATE "C"), '[]')
                FROM assignments a LEFT JOIN LATERAL (SELECT each AS g FROM unnest(graded) each
                                                      WHERE each.assignment_id = a.id) own ON true
                WHERE a.course_id = course.id AND a.live_version_id IS NOT NULL AND is_in_scope(who, a.name)
                  AND (for_staff OR a.enabled OR (g).student_id IS NOT NULL)));
END $$;

-- `job` is the one that counts, or else the latest for a grade.
CREATE FUNCTION standing_json(assignment assignments, student integer, own grade, for_staff boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    shown bigint := coalesce(own.submission_id, (SELECT max(s.id) FROM owned s WHERE s.assignment_id = assignment.id
                                                 AND s.owner_id = student AND s.mode = 'grade'));
    standing jsonb := rules_json(assignment) || allowance_of(assignment, student) || student_grade_json(own);
BEGIN
    IF for_staff THEN
        standing := standing || coalesce(grade_json(own) - 'username', '{}') || jsonb_build_object(
            'extension', (SELECT jsonb_strip_nulls(jsonb_build_object(
                              'days', e.days, 'due_at', rfc3339(e.due_at), 'close_at', rfc3339(e.close_at),
                              'attempts', e.attempts, 'reason', e.reason))
                          FROM extensions e WHERE (e.assignment_id, e.student_id) = (assignment.id, student)));
    END IF;
    RETURN standing || jsonb_build_object(
        'id', assignment.name, 'team', team_json(assignment.id, student),
        'is_past_due', is_after(now(), (terms_of(assignment, student)).due_at, assignment.grace),
        'obstacle', (allowance(assignment, student, now(), 'grade')).obstacle,
        'job', (SELECT job_in_brief(job_of(s, assignment, student, for_staff)) FROM submissions s WHERE s.id = shown));
END $$;

-- For staff: the student's newest hundred submissions of one assignment, and what people have changed for them.
CREATE FUNCTION api_student_history(who caller, assignment_name text, typed text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
    name text := meant_name(who.course_id, typed);
    student integer := student_find(who.course_id, name);
    view viewpoint := viewpoint_of(assignment, student, for_staff => true, last_receipt => now());
BEGIN
    RETURN jsonb_build_object(
        'submissions', (
            SELECT coalesce(jsonb_agg(job_in_brief(job_of(s, assignment, student, true, view)) ORDER BY s.id DESC), '[]')
            FROM (SELECT o.submission_id AS id FROM owners o WHERE o.assignment_id = assignment.id AND o.student_id = student
                  ORDER BY 1 DESC LIMIT 100) newest JOIN submissions s USING (id)),
        'events', (
            SELECT coalesce(jsonb_agg(event_json(l) ORDER BY l.id DESC), '[]') FROM audit_log l
            WHERE l.submission_id IS NULL AND l.assignment_id = assignment.id AND l.username = name AND l.action <> 'refused'));
END $$;

-- What `api_status` gives, with the grade that it bears on, its owners and the job before it.
CREATE FUNCTION api_job(who caller, job text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    status jsonb := api_status(who, job);
    for_staff boolean := sees_everything(who);
    submission submissions;
    assignment assignments;
    student integer;
BEGIN
    IF NOT status ? 'job' THEN
        RETURN status;
    END IF;
    SELECT * INTO submission FROM submissions s WHERE s.job_id = job;
    SELECT * INTO assignment FROM assignments a WHERE a.id = submission.assignment_id;
    student := CASE WHEN for_staff THEN first_owner(submission) ELSE who.student_id END;
    RETURN status || student_grade_json(grade_of(assignment, student, as_student => NOT for_staff)) || jsonb_build_object(
        'description', assignment.description, 'counts', assignment.counts, 'username', username_of(student),
        'owners', people_json(owners_of(submission.id)),
        'handed_in_by', (SELECT coalesce(l.detail ->> 'by', l.actor) FROM audit_log l
                         WHERE l.submission_id = submission.id AND l.action = 'handed_in_by_staff'),
        'previous_job_id', (
            SELECT s.job_id FROM owned s
            WHERE s.assignment_id = assignment.id AND s.owner_id = student AND s.id < submission.id
              AND s.stored_sha256 IS NOT NULL AND (s.mode = 'grade' OR submission.mode = 'check')
              AND who.page IS DISTINCT FROM 'report'
            ORDER BY s.id DESC LIMIT 1));
END $$;
