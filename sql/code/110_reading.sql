-- The one place that decides what a student may see, and what counts. Results are stored whole and read through it.

-- The stage of what a student sees: 1 for `after_due_date` tests, plus 2 for `after_published` ones. Nobody sees
-- the first while anybody can still hand in, nor the second while they can themselves.
CREATE FUNCTION stage_of(assignment assignments, student text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF assignment.close_at IS NULL THEN
        RETURN 3 * assignment.released::integer;
    END IF;
    RETURN is_after(now(), last_close(assignment), assignment.grace)::integer
           + 2 * (assignment.released AND is_after(now(), (terms_of(assignment, student)).close_at, assignment.grace))::integer;
END $$;

-- A report's `visibilities` names those of its own keys that have one, as a test has.
CREATE FUNCTION student_report(report jsonb, stage integer) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    seen text[] := array_remove(ARRAY['visible', CASE WHEN stage & 1 > 0 THEN 'after_due_date' END,
                                      CASE WHEN stage & 2 > 0 THEN 'after_published' END], NULL);
    unseen text[] := ARRAY(SELECT key FROM jsonb_each_text('{"log": "hidden", "results": "hidden"}'
                                                           || coalesce(report -> 'visibilities', '{}'))
                           WHERE value <> ALL (seen));
    shown record;
BEGIN
    SELECT coalesce(jsonb_agg(test ORDER BY place), '[]') AS tests, count(*) AS count,
           coalesce(sum((test -> 'score')::numeric), 0) AS score,
           coalesce(sum((test -> 'max_score')::numeric), 0) AS max_score
    INTO shown
    FROM jsonb_array_elements(report -> 'tests') WITH ORDINALITY AS t (test, place)
    WHERE coalesce(test ->> 'visibility', 'visible') = ANY (seen);
    IF shown.count = jsonb_array_length(report -> 'tests') AND NOT 'score' = ANY (unseen) THEN
        RETURN report - unseen;
    END IF;
    RETURN report - unseen || jsonb_build_object('tests', shown.tests, 'score', shown.score, 'max_score', shown.max_score,
                                                 'withheld', jsonb_array_length(report -> 'tests') - shown.count);
END $$;

-- Null where there is no score, or nothing to score out of.
CREATE FUNCTION percentage(score numeric, max_score numeric) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN trim_scale(round(100 * score / nullif(max_score, 0), 4));

CREATE FUNCTION report_percentage(report jsonb) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN percentage((report ->> 'score')::numeric, (report ->> 'max_score')::numeric);

CREATE FUNCTION shown_percents(report jsonb) RETURNS numeric[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF student_report(report, 0) ? 'withheld' THEN
        RETURN ARRAY(SELECT report_percentage(student_report(report, stage)) FROM generate_series(0, 3) stage ORDER BY stage);
    END IF;
    RETURN NULL;
END $$;

CREATE TYPE grade AS (
    assignment_id integer,
    username text,
    grade numeric,            -- a percentage, after any penalty or override
    is_override boolean,
    submission_id bigint,     -- the one that counts, which the fields down to `penalty` are about
    run_id bigint,
    received_at timestamptz,
    raw_score numeric,
    days_late integer,
    late_days_used integer,
    penalty numeric,
    late_days_before integer, -- what earlier assignments had left of the budget
    attempts integer
);

-- A grade for each assignment and student of a course; `wanted` and `student` may narrow that. Late days go to
-- assignments in the order in which they are due. `as_student` goes by the scores that the student sees, so that
-- not even the choice of the best tells of a withheld test. `regrade` and `with_regrade` are as for `standing`.
CREATE FUNCTION grades(course integer, wanted integer, student text, as_student boolean, regrade text DEFAULT NULL,
                       with_regrade boolean DEFAULT false) RETURNS SETOF grade
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan
SET jit = off SET work_mem = '32MB' AS $$
DECLARE
    home courses := (SELECT c FROM courses c WHERE c.id = course);
    assignment assignments;
    days_used jsonb := '{}';  -- by each student, on the assignments so far
    spenders jsonb[] := '{}';
    each record;
    chosen grade;
    late lateness;
    stage integer;
    raw numeric;
    earned numeric;
BEGIN
    FOR assignment IN SELECT * FROM assignments a WHERE a.course_id = course
                      AND (a.id = coalesce(wanted, a.id) OR (home.late_days > 0 AND a.late_percent > 0))
                      ORDER BY a.due_at, a.name COLLATE "C" LOOP
        FOR each IN
            SELECT *, username IS DISTINCT FROM lead(username) OVER (ORDER BY username COLLATE "C", id) AS is_last FROM (
                SELECT s.username, s.id, s.received_at, coalesce(e.due_at, assignment.due_at) AS due_at, x.run_id, x.counts,
                       x.score, x.max_score, x.shown_percents, NULL::numeric AS override
                FROM submissions s LEFT JOIN LATERAL standing(s.id, regrade, with_regrade) x ON true
                LEFT JOIN extended e ON e.assignment_id = assignment.id AND e.username = s.username
                WHERE s.assignment_id = assignment.id AND s.mode = 'grade' AND (student IS NULL OR s.username = student)
                UNION ALL
                SELECT o.username, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, o.grade FROM overrides o
                WHERE o.assignment_id = assignment.id AND (student IS NULL OR o.username = student)) candidates
            ORDER BY username COLLATE "C", id
        LOOP
            IF chosen.username IS NULL THEN
                chosen := ROW(assignment.id, each.username, NULL, false, NULL, NULL, NULL, NULL, NULL, 0, NULL,
                              home.late_days - coalesce((days_used -> each.username)::integer, 0), 0);
                stage := NULL;
            END IF;
            IF each.id IS NULL THEN
                chosen.grade := each.override;
                chosen.is_override := true;
            ELSIF costs_attempt(each.run_id, each.score) THEN
                chosen.attempts := chosen.attempts + 1;
            END IF;
            IF each.counts THEN
                IF as_student AND each.shown_percents IS NOT NULL THEN
                    stage := coalesce(stage, stage_of(assignment, each.username));
                    raw := each.shown_percents[stage + 1];
                ELSE
                    raw := percentage(each.score, each.max_score);
                END IF;
                late := lateness(assignment, home.time_zone, each.received_at, each.due_at, chosen.late_days_before);
                earned := after_penalty(raw, late.penalty);
                -- Of equals, the latest that costs no more late days.
                IF assignment.counts = 'latest' OR chosen.grade IS NULL
                   OR (earned, chosen.late_days_used) >= (chosen.grade, late.days_used) THEN
                    chosen := ROW(assignment.id, each.username, earned, false, each.id, each.run_id, each.received_at, raw,
                                  late.days, late.days_used, late.penalty, chosen.late_days_before, chosen.attempts);
                END IF;
            END IF;
            CONTINUE WHEN NOT each.is_last;
            IF assignment.id = coalesce(wanted, assignment.id) THEN
                RETURN NEXT chosen;
            END IF;
            IF chosen.late_days_used > 0 THEN
                spenders := spenders || jsonb_build_object(each.username,
                        home.late_days - chosen.late_days_before + chosen.late_days_used);
            END IF;
            chosen := NULL;
        END LOOP;
        EXIT WHEN assignment.id = wanted;
        days_used := days_used || (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM unnest(spenders) s, jsonb_each(s));
        spenders := '{}';
    END LOOP;
END $$;

-- Null unless the submission is late.
CREATE FUNCTION late_of(submission submissions, assignment assignments, for_staff boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    due_at timestamptz;
    home courses;
BEGIN
    IF submission.mode = 'check' OR NOT is_after(submission.received_at, assignment.due_at, assignment.grace) THEN
        RETURN NULL;
    END IF;
    due_at := (terms_of(assignment, submission.username)).due_at;
    SELECT * INTO home FROM courses c WHERE c.id = assignment.course_id;
    RETURN (SELECT jsonb_build_object('days', l.days, 'late_days_used', l.days_used, 'penalty', l.penalty)
            FROM lateness(assignment, home.time_zone, submission.received_at, due_at,
                          CASE WHEN home.late_days = 0 THEN 0 ELSE
                          (SELECT g.late_days_before
                           FROM grades(home.id, assignment.id, submission.username, NOT for_staff) g) END) l
            WHERE l.days > 0);
END $$;

-- The API's job object, less the texts that are rendered from its report.
CREATE FUNCTION job_of(submission submissions, assignment assignments, for_staff boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    result results;
    entry queue;
    report jsonb;
    late jsonb;
    job jsonb := jsonb_build_object(
        'id', submission.job_id, 'filename', submission.filename, 'size', submission.size,
        'username', submission.username, 'mode', submission.mode, 'created_at', rfc3339(submission.received_at),
        'assignment_id', assignment.name);
BEGIN
    SELECT * INTO result FROM standing(submission.id);
    IF FOUND THEN
        late := CASE WHEN result.counts THEN late_of(submission, assignment, for_staff) END;
        -- A check never ran the withheld tests, so it has none to show later.
        report := CASE WHEN for_staff THEN result.report
                       WHEN submission.mode = 'check' THEN student_report(result.report, 0)
                       ELSE student_report(result.report, stage_of(assignment, submission.username)) END
                  -- Its values may come from withheld tests, so they are shown only where staff have chosen that.
                  - CASE WHEN for_staff OR assignment.has_leaderboard THEN '' ELSE 'leaderboard' END
                  || jsonb_strip_nulls(jsonb_build_object('check', nullif(submission.mode = 'check', false), 'late', late));
        RETURN job || jsonb_build_object(
            'status', result.status, 'updated_at', rfc3339(result.finished_at), 'report', report,
            'result', jsonb_build_object(
                'score', CASE WHEN result.counts
                  THEN after_penalty(report_percentage(report), (late -> 'penalty')::numeric) END,
                'counts', result.counts,
                'provisional', report ? 'withheld'));
    END IF;

    SELECT q.* INTO STRICT entry FROM runs r JOIN queue q ON q.run_id = r.id
    WHERE r.submission_id = submission.id AND r.regrade_id IS NULL;
    IF entry.worker_id IS NOT NULL THEN
        RETURN job || jsonb_strip_nulls(jsonb_build_object(
            'status', 'processing', 'updated_at', rfc3339(entry.claimed_at), 'progress', entry.progress));
    END IF;
    RETURN job || jsonb_build_object(
        'status', 'queued', 'updated_at', rfc3339(submission.received_at),
        'queue_position', (SELECT count(*) FROM queue q WHERE q.worker_id IS NULL
                           AND (q.priority, q.turn, q.id) <= (entry.priority, entry.turn, entry.id)));
END $$;
