-- The one place that decides what is late, and who may hand in. It reads today's policy, so a change or an
-- extension applies to what was received before it.

-- Days of the calendar, so one in which the clocks change has 23 or 25 hours.
CREATE FUNCTION add_days(moment timestamptz, days integer, zone text) RETURNS timestamptz LANGUAGE sql IMMUTABLE
RETURN CASE WHEN days > 0 THEN ((moment AT TIME ZONE zone) + make_interval(days => days)) AT TIME ZONE zone ELSE moment END;

-- False if there is no such deadline.
CREATE FUNCTION is_after(moment timestamptz, deadline timestamptz, grace interval) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(moment >= deadline + grace + interval '1 s', false);

-- The terms of the students who have an extension. One never makes a deadline or a limit where there is none.
CREATE VIEW extended AS
SELECT e.assignment_id, e.student_id, a.attempts + coalesce(e.attempts, 0) AS attempts,
       CASE WHEN a.due_at IS NOT NULL THEN greatest(add_days(a.due_at, e.days, c.time_zone), e.due_at) END AS due_at,
       CASE WHEN a.due_at IS NOT NULL THEN greatest(add_days(a.close_at, e.days, c.time_zone), e.due_at, e.close_at)
       END AS close_at
FROM extensions e JOIN assignments a ON a.id = e.assignment_id JOIN courses c ON c.id = a.course_id;

CREATE FUNCTION terms_of(assignment assignments, student integer) RETURNS extended LANGUAGE plpgsql STABLE AS $$
DECLARE
    terms extended;
BEGIN
    IF assignment.due_at IS NOT NULL OR assignment.attempts IS NOT NULL THEN
        SELECT * INTO terms FROM extended e WHERE e.assignment_id = assignment.id AND e.student_id = student;
    END IF;
    IF terms.assignment_id IS NULL THEN
        terms.attempts := assignment.attempts;
        terms.due_at := assignment.due_at;
        terms.close_at := assignment.close_at;
    END IF;
    RETURN terms;
END $$;

CREATE FUNCTION last_close(assignment assignments) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN greatest(assignment.close_at, (SELECT max(e.close_at) FROM extended e WHERE e.assignment_id = assignment.id));
END $$;

CREATE FUNCTION penalty_for(assignment assignments, days integer, overdue interval) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    periods numeric := CASE assignment.late_per WHEN 'day' THEN days
                                                WHEN 'hour' THEN greatest(ceil(extract(epoch FROM overdue) / 3600), 1)
                                                WHEN 'once' THEN 1 END;
BEGIN
    IF days = 0 THEN
        RETURN 0;
    END IF;
    RETURN trim_scale(least(assignment.late_most, assignment.late_percent * periods));
END $$;

CREATE TYPE lateness AS (days integer, days_used integer, penalty numeric);

-- Of the late days that a student has left, those that a submission may take. None would gain them anything on a zero,
-- or under an override.
CREATE FUNCTION days_on_offer(days_left integer, raw_score numeric, is_overridden boolean) RETURNS integer
LANGUAGE sql IMMUTABLE RETURN CASE WHEN raw_score <= 0 OR is_overridden THEN 0 ELSE days_left END;

-- Each day that has begun counts. A late day is spent only where that lowers the penalty.
CREATE FUNCTION lateness(assignment assignments, zone text, received_at timestamptz, due_at timestamptz, days_left integer)
RETURNS lateness LANGUAGE plpgsql STABLE AS $$
DECLARE
    arrival timestamptz;
    late lateness;
    eased numeric;
BEGIN
    late.days := 0;
    late.days_used := 0;
    late.penalty := 0;
    IF NOT is_after(received_at, due_at, assignment.grace) THEN
        RETURN late;
    END IF;
    arrival := date_trunc('second', received_at) - assignment.grace;
    late.days := greatest(ceil(extract(epoch FROM (arrival AT TIME ZONE zone) - (due_at AT TIME ZONE zone)) / 86400), 1);
    late.penalty := penalty_for(assignment, late.days, arrival - due_at);
    FOR spent IN 1 .. least(late.days, days_left) LOOP
        eased := penalty_for(assignment, late.days - spent, arrival - add_days(due_at, spent, zone));
        IF eased < late.penalty THEN
            late.days_used := spent;
            late.penalty := eased;
        END IF;
    END LOOP;
    RETURN late;
END $$;

CREATE FUNCTION after_penalty(score numeric, penalty numeric) RETURNS numeric LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE WHEN penalty > 0 AND score > 0 THEN trim_scale(round(score * (100 - penalty) / 100, 4)) ELSE score END;
END $$;

-- The result that stands for a submission, if it has one. To see what a regrade changes, name it, and say
-- whether its results are to count.
CREATE FUNCTION standing(submission bigint, regrade text DEFAULT NULL, with_regrade boolean DEFAULT false)
RETURNS SETOF results LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM results x
    WHERE x.submission_id = submission AND CASE WHEN x.regrade_id = regrade THEN with_regrade ELSE NOT x.is_trial END
    ORDER BY x.rank DESC, x.run_id DESC LIMIT 1;
END;

CREATE FUNCTION first_run_had_no_score(submission bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM results x WHERE x.submission_id = submission AND x.regrade_id IS NULL AND x.score IS NULL);
END $$;

-- One that is still being graded holds an attempt, and gives it back if it ends with no score. What the student is
-- told then stands: neither the withheld tests nor a regrade change it.
CREATE FUNCTION costs_attempt(submission bigint, has_visible_part boolean, standing_run bigint, standing_regrade text,
                              standing_score numeric) RETURNS boolean LANGUAGE sql STABLE
RETURN CASE WHEN has_visible_part OR standing_run IS NULL THEN true
            WHEN standing_regrade IS NULL THEN standing_score IS NOT NULL
            ELSE NOT first_run_had_no_score(submission) END;

-- `obstacle` is why a submission of that mode cannot be taken at that moment, or null. `left_out` are submissions
-- that are taken not to exist. A team has used as many attempts as the member who has used most.
CREATE FUNCTION allowance(assignment assignments, student integer, moment timestamptz, mode text,
                          left_out bigint[] DEFAULT '{}', OUT obstacle text,
                          OUT attempts_left integer, OUT next_allowed_at timestamptz, OUT terms extended)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    used integer;
    rested_at timestamptz;
BEGIN
    terms := terms_of(assignment, student);
    IF assignment.attempts IS NOT NULL OR assignment.cooldown IS NOT NULL THEN
        SELECT coalesce(max(member.used), 0), max(member.last_at) + assignment.cooldown INTO used, rested_at
        FROM unnest(team_of(assignment.id, student)) member_id, LATERAL (
            SELECT count(*) AS used, max(s.received_at) AS last_at
            FROM owned s LEFT JOIN LATERAL standing(s.id) x ON true
            WHERE s.assignment_id = assignment.id AND s.owner_id = member_id AND s.mode = 'grade' AND s.id <> ALL (left_out)
              AND costs_attempt(s.id, s.has_visible_part, x.run_id, x.regrade_id, x.score)) member;
    END IF;
    attempts_left := terms.attempts - least(used, terms.attempts);
    next_allowed_at := greatest(moment, assignment.open_at, rested_at);
    obstacle := CASE WHEN moment < assignment.open_at THEN 'not_open'
                     WHEN mode = 'check' THEN CASE WHEN NOT assignment.takes_checks THEN 'no_checks' END
                     WHEN is_after(moment, terms.close_at, assignment.grace) THEN 'closed'
                     WHEN attempts_left = 0 THEN 'no_attempts'
                     WHEN moment < rested_at THEN 'cooling_down' END;
    IF attempts_left = 0 OR is_after(next_allowed_at, terms.close_at, assignment.grace) THEN
        next_allowed_at := NULL;
        obstacle := CASE WHEN obstacle = 'cooling_down' THEN 'cooling_past_close' ELSE obstacle END;
    END IF;
END $$;

-- What replies tell a student of where they stand.
CREATE FUNCTION allowance_of(assignment assignments, student integer, moment timestamptz DEFAULT now()) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    now_allowed record := allowance(assignment, student, moment, 'grade');
BEGIN
    RETURN jsonb_build_object(
        'attempts_left', now_allowed.attempts_left, 'next_allowed_at', rfc3339(now_allowed.next_allowed_at),
        'due_at', rfc3339((now_allowed.terms).due_at), 'close_at', rfc3339((now_allowed.terms).close_at),
        'time_zone', (SELECT c.time_zone FROM courses c WHERE c.id = assignment.course_id));
END $$;
