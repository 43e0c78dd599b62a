-- A submission as the API shows it, to one of its owners or to staff. It is late, or not, by `student`'s terms.

-- Null unless the submission is late.
CREATE FUNCTION late_of(submission submissions, assignment assignments, student integer, for_staff boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    course courses;
    days_left integer := 0;
    late lateness;
BEGIN
    IF submission.mode = 'check' OR NOT is_after(submission.received_at, assignment.due_at, assignment.grace) THEN
        RETURN NULL;
    END IF;
    SELECT * INTO course FROM courses c WHERE c.id = assignment.course_id;
    IF course.late_days > 0 THEN
        days_left := (grade_of(assignment, student, as_student => NOT for_staff)).late_days_before;
    END IF;
    late := lateness(assignment, course.time_zone, submission.received_at, (terms_of(assignment, student)).due_at, days_left);
    IF late.days = 0 THEN
        RETURN NULL;
    END IF;
    RETURN jsonb_build_object('days', late.days, 'late_days_used', late.days_used, 'penalty', late.penalty);
END $$;

CREATE FUNCTION finished_job(submission submissions, result results, assignment assignments, student integer,
                             for_staff boolean) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    report jsonb := result.report;
    late jsonb;
    score numeric;
BEGIN
    IF NOT for_staff THEN
        -- A check never ran the withheld tests, so it has none to show later.
        report := student_report(report, CASE WHEN submission.mode = 'check' THEN 0 ELSE stage_of(assignment, student) END);
    END IF;
    -- Its values may come from withheld tests, so they are shown only where staff have chosen that.
    IF NOT for_staff AND NOT assignment.has_leaderboard THEN
        report := report - 'leaderboard';
    END IF;
    IF submission.mode = 'check' THEN
        report := report || '{"check": true}';
    END IF;
    IF result.counts THEN
        late := late_of(submission, assignment, student, for_staff);
        score := after_penalty(report_percentage(report), (late -> 'penalty')::numeric);
    END IF;
    IF late IS NOT NULL THEN
        report := report || jsonb_build_object('late', late);
    END IF;
    RETURN jsonb_build_object(
        'status', result.status, 'updated_at', rfc3339(result.finished_at), 'report', report,
        'result', jsonb_build_object('score', score, 'counts', result.counts, 'provisional', report ? 'withheld'));
END $$;

CREATE FUNCTION unfinished_job(submission submissions) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    entry queue;
BEGIN
    SELECT q.* INTO STRICT entry FROM runs r JOIN queue q ON q.run_id = r.id
    WHERE r.submission_id = submission.id AND r.regrade_id IS NULL;
    IF entry.worker_id IS NOT NULL THEN
        RETURN jsonb_strip_nulls(jsonb_build_object(
            'status', 'processing', 'updated_at', rfc3339(entry.claimed_at), 'progress', entry.progress));
    END IF;
    RETURN jsonb_build_object(
        'status', 'queued', 'updated_at', rfc3339(submission.received_at),
        'queue_position', (SELECT count(*) FROM queue q WHERE q.worker_id IS NULL
                           AND (q.priority, q.turn, q.id) <= (entry.priority, entry.turn, entry.id)));
END $$;

-- The API's job object, less the texts that are rendered from its report.
CREATE FUNCTION job_of(submission submissions, assignment assignments, student integer, for_staff boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    result results;
    job jsonb := jsonb_build_object(
        'id', submission.job_id, 'filename', submission.filename, 'size', submission.size,
        'username', username_of(submission.sender_id), 'mode', submission.mode,
        'created_at', rfc3339(submission.received_at), 'assignment_id', assignment.name);
BEGIN
    SELECT * INTO result FROM standing(submission.id);
    IF FOUND THEN
        RETURN job || finished_job(submission, result, assignment, student, for_staff);
    END IF;
    RETURN job || unfinished_job(submission);
END $$;
