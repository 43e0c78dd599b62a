-- Where a student stands in an assignment, as replies put it.

-- A gradebook has a row for each of these, with a grade or not.
CREATE VIEW expected_grades AS
SELECT a.course_id, a.id AS assignment_id, p.id AS student_id, p.username FROM assignments a JOIN students p USING (course_id)
WHERE a.live_version_id IS NOT NULL AND p.is_listed AND p.role = 'student';

-- The grades, and an empty row for each that is expected and missing. The arguments are as for `grades`.
CREATE FUNCTION class_grades(course integer, wanted integer, student_ids integer[]) RETURNS SETOF grade
LANGUAGE plpgsql STABLE AS $$
DECLARE
    graded grade[] := ARRAY(SELECT grades(course, wanted, student_ids, false));
BEGIN
    RETURN QUERY SELECT * FROM unnest(graded);
    RETURN QUERY
    SELECT blank.* FROM (
        SELECT e.assignment_id, e.student_id, e.username FROM expected_grades e
        WHERE e.course_id = course AND e.assignment_id = coalesce(wanted, e.assignment_id)
          AND (student_ids IS NULL OR e.student_id = ANY (student_ids))
        EXCEPT SELECT g.assignment_id, g.student_id, g.username FROM unnest(graded) g) absent,
    jsonb_populate_record(NULL::grade, to_jsonb(absent)
                          || '{"is_override": false, "is_pending": false, "late_days_used": 0, "attempts": 0}') blank;
END $$;

-- With what a student may know of it.
CREATE FUNCTION student_grade_json(entry grade) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'grade', entry.grade, 'is_override', coalesce(entry.is_override, false), 'adjustment', entry.adjustment,
    'adjustment_comment', (SELECT j.comment FROM adjustments j
                           WHERE (j.assignment_id, j.student_id) = (entry.assignment_id, entry.student_id)),
    'counting_job_id', (SELECT s.job_id FROM submissions s WHERE s.id = entry.submission_id));

CREATE FUNCTION grade_json(entry grade) RETURNS jsonb LANGUAGE sql STABLE
RETURN to_jsonb(entry) - '{assignment_id,student_id,submission_id,run_id,late_days_before,days_are_open}'::text[]
|| jsonb_build_object(
    'received_at', rfc3339(entry.received_at), 'job_id', (SELECT s.job_id FROM submissions s WHERE s.id = entry.submission_id),
    'override_reason', (SELECT o.reason FROM overrides o
                        WHERE (o.assignment_id, o.student_id) = (entry.assignment_id, entry.student_id)),
    'adjustment_comment', (SELECT j.comment FROM adjustments j
                           WHERE (j.assignment_id, j.student_id) = (entry.assignment_id, entry.student_id)));

-- The rules that are the same for everybody.
CREATE FUNCTION rules_json(assignment assignments) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'description', assignment.description, 'enabled', assignment.enabled, 'open_at', rfc3339(assignment.open_at),
    'counts', assignment.counts, 'takes_checks', assignment.takes_checks,
    'cooldown_seconds', extract(epoch FROM assignment.cooldown)::float8,
    'grace_minutes', extract(epoch FROM assignment.grace)::integer / 60,
    'late_penalty', CASE WHEN assignment.late_percent > 0 THEN jsonb_build_object(
        'percent', assignment.late_percent, 'per', assignment.late_per, 'most', assignment.late_most) END);

CREATE FUNCTION lateness_json(late lateness) RETURNS jsonb LANGUAGE sql STABLE
RETURN CASE WHEN late.days > 0
            THEN jsonb_build_object('days', late.days, 'late_days_used', late.days_used, 'penalty', late.penalty) END;

-- How late a submission would be now, as the student sees things. Null if it would be in time.
CREATE FUNCTION lateness_now(assignment assignments, student integer) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    course courses := (SELECT c FROM courses c WHERE c.id = assignment.course_id);
    due timestamptz := (terms_of(assignment, student)).due_at;
    days_left integer := course.late_days;
BEGIN
    IF days_left > 0 AND is_after(now(), due, assignment.grace) THEN
        SELECT days_on_offer(days_left - coalesce(sum(g.late_days_used) FILTER (WHERE a.id <> assignment.id), 0)::integer,
                             100, bool_or(g.is_override AND a.id = assignment.id))
        INTO days_left
        FROM grades(course.id, NULL, ARRAY[student], as_student => true) g JOIN assignments a ON a.id = g.assignment_id
        WHERE (a.due_at, a.name COLLATE "C") <= (assignment.due_at, assignment.name);
    END IF;
    RETURN lateness_json(lateness(assignment, course.time_zone, now(), due, days_left));
END $$;
