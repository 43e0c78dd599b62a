-- A submission as the API shows it, to one of its owners or to staff. It is late, or not, by `student`'s terms.

-- What holds for all of one student's jobs of an assignment, so that a list of them works it out once.
CREATE TYPE viewpoint AS (
    for_staff boolean,
    stage integer,
    due_at timestamptz,
    close_at timestamptz,
    time_zone text,
    days_left integer,  -- what earlier assignments have left of the late days
    is_overridden boolean
);

-- Late days take long to work out, and matter only if something was received late. `last_receipt` tells.
CREATE FUNCTION viewpoint_of(assignment assignments, student integer, for_staff boolean, last_receipt timestamptz)
RETURNS viewpoint LANGUAGE plpgsql STABLE AS $$
DECLARE
    terms extended := terms_of(assignment, student);
    view viewpoint;
    course courses;
    own grade;
BEGIN
    view.for_staff := for_staff;
    view.stage := stage_of(assignment, student);
    view.due_at := terms.due_at;
    view.close_at := terms.close_at;
    IF is_after(last_receipt, terms.due_at, assignment.grace) THEN
        SELECT * INTO course FROM courses c WHERE c.id = assignment.course_id;
    END IF;
    IF course.late_days > 0 THEN
        own := grade_of(assignment, student, as_student => NOT for_staff);
    END IF;
    view.time_zone := course.time_zone;
    view.days_left := coalesce(own.late_days_before, 0);
    view.is_overridden := own.is_override;
    RETURN view;
END $$;

CREATE FUNCTION lateness_from(view viewpoint, assignment assignments, received_at timestamptz, raw_score numeric)
RETURNS lateness LANGUAGE sql STABLE
RETURN lateness(assignment, view.time_zone, received_at, view.due_at,
                days_on_offer(view.days_left, raw_score, view.is_overridden));

-- In a word, what became of a job with that report. Only `graded` has a score for its reader.
CREATE FUNCTION outcome_of(report jsonb) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN report ? 'cancelled' THEN 'cancelled'
            WHEN report ->> 'score' IS NULL AND report ->> 'fault' = 'submission' THEN 'rejected'
            WHEN report ->> 'score' IS NULL THEN 'fault'
            WHEN report ? 'check' THEN 'check'
            WHEN report ? 'unmet' THEN 'unmet'
            WHEN report ? 'closed' THEN 'closed'
            WHEN report ? 'withheld' AND report_percentage(report) IS NULL THEN 'withheld'
            ELSE 'graded' END;

-- `report` is what the reader may see of it.
CREATE FUNCTION finished_job(submission submissions, assignment assignments, view viewpoint, report jsonb, counts boolean,
                             ended_at timestamptz) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    late lateness;
    score numeric;
BEGIN
    -- Its values may come from withheld tests, so they are shown only where staff have chosen that.
    IF NOT view.for_staff AND NOT assignment.has_leaderboard THEN
        report := report - 'leaderboard';
    END IF;
    IF submission.mode = 'check' THEN
        report := report || '{"check": true}';
    END IF;
    IF counts AND is_after(submission.received_at, view.close_at, assignment.grace) THEN
        counts := false;
        report := report || '{"closed": true}';
    END IF;
    IF counts THEN
        late := lateness_from(view, assignment, submission.received_at, report_percentage(report));
        score := after_penalty(report_percentage(report), late.penalty);
    END IF;
    IF late.days > 0 THEN
        report := report || jsonb_build_object('late', lateness_json(late));
    END IF;
    RETURN jsonb_build_object(
        'status', report -> 'status', 'updated_at', rfc3339(ended_at), 'report', report, 'outcome', outcome_of(report),
        'result', jsonb_build_object('score', score, 'counts', counts, 'provisional', report ? 'withheld'));
END $$;

-- Once its visible part has ended, only staff see this.
CREATE FUNCTION unfinished_job(submission submissions, part visible_parts) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    entry queue;
BEGIN
    SELECT q.* INTO STRICT entry FROM runs r JOIN queue q ON q.run_id = r.id
    WHERE r.submission_id = submission.id AND r.regrade_id IS NULL;
    IF part.run_id IS NOT NULL THEN
        RETURN jsonb_strip_nulls(jsonb_build_object(
            'status', 'processing', 'updated_at', rfc3339(part.finished_at), 'progress', entry.progress, 'pending', true));
    END IF;
    IF entry.worker_id IS NOT NULL OR entry.gave_way THEN
        RETURN jsonb_strip_nulls(jsonb_build_object(
            'status', 'processing', 'updated_at', rfc3339(coalesce(entry.began_at, entry.claimed_at)),
            'progress', entry.progress));
    END IF;
    RETURN jsonb_build_object(
        'status', 'queued', 'updated_at', rfc3339(submission.received_at),
        'queue_position', (SELECT count(*) FROM queue q WHERE q.worker_id IS NULL
                           AND (q.priority, q.gave_way, q.turn, q.id) <= (entry.priority, false, entry.turn, entry.id)));
END $$;

-- The API's job object, less the texts that are rendered from its report. `view` is worked out unless it is given.
CREATE FUNCTION job_of(submission submissions, assignment assignments, student integer, for_staff boolean,
                       view viewpoint DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    result results := (SELECT x FROM standing(submission.id) x);
    part visible_parts := (SELECT v FROM visible_parts v WHERE v.submission_id = submission.id);
    stage integer := 0;
    report jsonb;
    ended_at timestamptz := result.finished_at;
    job jsonb := jsonb_build_object(
        'id', submission.job_id, 'filename', submission.filename, 'size', submission.size,
        'username', username_of(submission.sender_id), 'mode', submission.mode,
        'created_at', rfc3339(submission.received_at), 'assignment_id', assignment.name);
BEGIN
    IF result.run_id IS NULL AND (for_staff OR part.run_id IS NULL) THEN
        RETURN job || unfinished_job(submission, part);
    END IF;
    IF view.for_staff IS NULL THEN
        view := viewpoint_of(assignment, student, for_staff, submission.received_at);
    END IF;
    IF for_staff THEN
        RETURN job || finished_job(submission, assignment, view, result.report, result.counts, ended_at);
    END IF;

    -- A check never ran the withheld tests, so it has none to show later.
    IF submission.mode = 'grade' THEN
        stage := view.stage;
    END IF;
    IF shows_visible_part(part, result, stage) THEN
        report := student_report(part.report, stage & part.stage);
        RETURN job || finished_job(submission, assignment, view, report, part.counts, part.finished_at);
    END IF;
    report := student_report(result.report, stage);
    -- Any later time would tell how long the withheld tests took.
    ended_at := coalesce(part.finished_at, ended_at);
    RETURN job || finished_job(submission, assignment, view, report, result.counts, ended_at);
END $$;

-- For a list: without its report, but for what explains its score.
CREATE FUNCTION job_in_brief(job jsonb) RETURNS jsonb LANGUAGE sql STABLE
RETURN job - 'report' || jsonb_strip_nulls(jsonb_build_object('late', job #> '{report,late}', 'unmet', job #> '{report,unmet}'));
