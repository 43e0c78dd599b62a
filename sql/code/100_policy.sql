-- The one place that decides what is late, and who may hand in. It reads today's policy, so a change or an
-- extension applies to what was received before it.

-- A time as staff write it, in the course's zone unless it has an offset. A deadline takes in the whole of the
-- day or the minute that it names.
CREATE FUNCTION course_time(written text, zone text, what text, is_deadline boolean) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    parts text[] := regexp_match(written, '^(\d{4}-\d\d-\d\d)(?:[ Tt]+(\d\d?:\d\d)(:\d\d)? ?([Zz]|[+-]\d\d:?\d\d)?)?$');
    clock text := coalesce(parts[2], CASE WHEN is_deadline THEN '23:59' ELSE '00:00' END);
    wall text := parts[1] || ' ' || clock
      || coalesce(parts[3], CASE WHEN is_deadline AND clock <> '24:00' THEN ':59' ELSE '' END);
    moments timestamptz[];
BEGIN
    IF written IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM require(parts IS NOT NULL, what
                    || ' must be a time such as 2030-01-31 23:59, 2030-01-31 or 2030-01-31T23:59+01:00');
    IF parts[4] IS NOT NULL THEN
        RETURN (wall || parts[4])::timestamptz;
    END IF;
    moments := ARRAY(SELECT moment FROM generate_series(-4, 4) halves,
                     LATERAL (SELECT (wall::timestamp AT TIME ZONE zone) + halves * interval '30 min') near (moment)
                     WHERE moment AT TIME ZONE zone = wall::timestamp);
    PERFORM require(cardinality(moments) = 1, format('%s is a time that the clocks of %s %s; choose another, or add its offset',
                                                     what, zone, CASE WHEN moments = '{}' THEN 'skip' ELSE 'show twice' END));
    RETURN moments[1];
EXCEPTION WHEN data_exception THEN
    PERFORM require(false, what || ' is a day or a time that does not exist');
END $$;

-- What the registry leaves out stays as it is.
CREATE FUNCTION course_configure(course integer, settings jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    zone text := (SELECT c.time_zone FROM courses c WHERE c.id = course);
    days numeric := settings -> 'late_days';
BEGIN
    IF lower(zone) <> lower(settings ->> 'time_zone') THEN
        -- PostgreSQL would also take CET, which has no summer time, and UTC+2, which lies west.
        zone := (SELECT z.name FROM pg_timezone_names z WHERE lower(z.name) = lower(settings ->> 'time_zone')
                 AND (z.name = 'UTC' OR z.name ~ '^(?!Etc/|posix/|right/).*/') LIMIT 1);
        PERFORM require(zone IS NOT NULL, 'time_zone must be UTC or a name such as Europe/Berlin');
    END IF;
    PERFORM require(days BETWEEN 0 AND 366, 'late_days can be 366 at most');
    UPDATE courses c SET time_zone = zone, late_days = coalesce(days, c.late_days)
    WHERE c.id = course AND (c.time_zone, c.late_days) <> (zone, coalesce(days, c.late_days));
END $$;

CREATE FUNCTION assignment_configure(assignment assignments, settings jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    policy jsonb := coalesce(settings -> 'policy', '{}');
    zone text := (SELECT c.time_zone FROM courses c WHERE c.id = assignment.course_id);
    opens timestamptz := course_time(policy ->> 'open', zone, 'open', false);
    due timestamptz := course_time(policy ->> 'due', zone, 'due', true);
    closes timestamptz := course_time(policy ->> 'close', zone, 'close', true);
BEGIN
    PERFORM require(opens < coalesce(due, closes), 'open must come before due'),
            require(due <= closes, 'close cannot come before due'),
            require(NOT policy ? 'late_penalty' OR coalesce(due < closes, false),
                    'late_penalty needs due and a later close, up to which late work is taken');
    UPDATE assignments a SET
        description = settings ->> 'description', enabled = (settings -> 'enabled')::boolean,
        open_at = opens, due_at = coalesce(due, closes), close_at = coalesce(closes, due),
        grace = coalesce((policy -> 'grace_minutes')::integer, 0) * interval '1 min',
        late_percent = coalesce((policy #> '{late_penalty,percent}')::numeric, 0),
        late_per = coalesce(policy #>> '{late_penalty,per}', 'day'),
        late_most = coalesce((policy #> '{late_penalty,most}')::numeric, 100),
        attempts = (policy -> 'attempts')::integer, cooldown = (policy -> 'cooldown_ms')::integer * interval '1 ms',
        -- A check shows what an attempt would, so it must not be a way round their limits unless staff say so.
        takes_checks = coalesce((policy -> 'checks')::boolean, NOT policy ?| '{attempts,cooldown_ms}'),
        counts = coalesce(policy ->> 'counts', 'latest'), has_leaderboard = coalesce((policy -> 'leaderboard')::boolean, false)
    WHERE a.id = assignment.id;
EXCEPTION WHEN data_exception OR check_violation THEN
    PERFORM require(false, 'The policy has a value that is out of range');
END $$;

-- Days of the calendar, so one in which the clocks change has 23 or 25 hours.
CREATE FUNCTION add_days(moment timestamptz, days integer, zone text) RETURNS timestamptz LANGUAGE sql IMMUTABLE
RETURN CASE WHEN days > 0 THEN ((moment AT TIME ZONE zone) + make_interval(days => days)) AT TIME ZONE zone ELSE moment END;

-- False if there is no such deadline.
CREATE FUNCTION is_after(moment timestamptz, deadline timestamptz, grace interval) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(moment >= deadline + grace + interval '1 s', false);

-- The terms of the students who have an extension. One never makes a deadline or a limit where there is none.
CREATE VIEW extended AS
SELECT e.assignment_id, e.username, a.attempts + coalesce(e.attempts, 0) AS attempts,
       CASE WHEN a.due_at IS NOT NULL THEN greatest(add_days(a.due_at, e.days, c.time_zone), e.due_at) END AS due_at,
       CASE WHEN a.due_at IS NOT NULL
         THEN greatest(add_days(a.close_at, e.days, c.time_zone), e.due_at, e.close_at) END AS close_at
FROM extensions e JOIN assignments a ON a.id = e.assignment_id JOIN courses c ON c.id = a.course_id;

CREATE FUNCTION terms_of(assignment assignments, student text) RETURNS extended LANGUAGE plpgsql STABLE AS $$
DECLARE
    terms extended;
BEGIN
    IF assignment.due_at IS NOT NULL OR assignment.attempts IS NOT NULL THEN
        SELECT * INTO terms FROM extended e WHERE e.assignment_id = assignment.id AND e.username = student;
    END IF;
    IF terms.username IS NULL THEN
        terms := ROW(assignment.id, student, assignment.attempts, assignment.due_at, assignment.close_at);
    END IF;
    RETURN terms;
END $$;

CREATE FUNCTION last_close(assignment assignments) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN greatest(assignment.close_at, (SELECT max(e.close_at) FROM extended e WHERE e.assignment_id = assignment.id));
END $$;

CREATE FUNCTION penalty_for(assignment assignments, days integer, overdue interval) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN CASE WHEN days = 0 THEN 0 ELSE trim_scale(least(assignment.late_most, assignment.late_percent * CASE assignment.late_per
    WHEN 'day' THEN days WHEN 'hour' THEN greatest(ceil(extract(epoch FROM overdue) / 3600), 1) ELSE 1 END)) END;

CREATE TYPE lateness AS (days integer, days_used integer, penalty numeric);

-- Each day that has begun counts. A late day is spent only where that lowers the penalty.
CREATE FUNCTION lateness(assignment assignments, zone text, received_at timestamptz, due_at timestamptz, days_left integer)
RETURNS lateness LANGUAGE plpgsql STABLE AS $$
DECLARE
    arrival timestamptz;
    late lateness;
    eased numeric;
BEGIN
    IF NOT is_after(received_at, due_at, assignment.grace) THEN
        RETURN ROW(0, 0, 0)::lateness;
    END IF;
    arrival := date_trunc('second', received_at) - assignment.grace;
    late.days := greatest(ceil(extract(epoch FROM (arrival AT TIME ZONE zone) - (due_at AT TIME ZONE zone)) / 86400), 1);
    late.penalty := penalty_for(assignment, late.days, arrival - due_at);
    FOR spent IN 1 .. least(late.days, days_left) LOOP
        eased := penalty_for(assignment, late.days - spent, arrival - add_days(due_at, spent, zone));
        IF eased < late.penalty THEN
            late := ROW(late.days, spent, eased);
        END IF;
    END LOOP;
    late.days_used := coalesce(late.days_used, 0);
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

-- One that is still being graded holds an attempt, and gives it back if it ends with no score.
CREATE FUNCTION costs_attempt(run_id bigint, score numeric) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN run_id IS NULL OR score IS NOT NULL;

-- `obstacle` is why a submission of that mode cannot be taken at that moment, or null.
CREATE FUNCTION allowance(assignment assignments, student text, moment timestamptz, mode text, OUT obstacle text,
                          OUT attempts_left integer, OUT next_allowed_at timestamptz, OUT terms extended)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    used integer;
    rested_at timestamptz;
BEGIN
    terms := terms_of(assignment, student);
    IF assignment.attempts IS NOT NULL OR assignment.cooldown IS NOT NULL THEN
        SELECT count(*), max(s.received_at) + assignment.cooldown INTO used, rested_at
        FROM submissions s LEFT JOIN LATERAL standing(s.id) x ON true
        WHERE s.assignment_id = assignment.id AND s.username = student AND s.mode = 'grade'
          AND costs_attempt(x.run_id, x.score);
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
CREATE FUNCTION allowance_of(assignment assignments, student text, moment timestamptz DEFAULT now()) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    now_allowed record := allowance(assignment, student, moment, 'grade');
BEGIN
    RETURN jsonb_build_object(
        'attempts_left', now_allowed.attempts_left, 'next_allowed_at', rfc3339(now_allowed.next_allowed_at),
        'due_at', rfc3339((now_allowed.terms).due_at), 'close_at', rfc3339((now_allowed.terms).close_at),
        'time_zone', (SELECT c.time_zone FROM courses c WHERE c.id = assignment.course_id));
END $$;
