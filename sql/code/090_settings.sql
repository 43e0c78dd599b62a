-- Reads the registry's settings for a course and an assignment into their rows.

-- A time as staff write it, in the course's zone unless it has an offset. A deadline takes in the whole of the
-- day or the minute that it names.
CREATE FUNCTION course_time(written text, zone text, what text, is_deadline boolean) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    parts text[] := regexp_match(written, '^(\d{4}-\d\d-\d\d)(?:[ Tt]+(\d\d?:\d\d)(:\d\d)? ?([Zz]|[+-]\d\d:?\d\d)?)?$');
    clock text := coalesce(parts[2], CASE WHEN is_deadline THEN '23:59' ELSE '00:00' END);
    seconds text := coalesce(parts[3], CASE WHEN is_deadline AND clock <> '24:00' THEN ':59' ELSE '' END);
    wall text := parts[1] || ' ' || clock || seconds;
    moments timestamptz[];
BEGIN
    IF written IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM require(parts IS NOT NULL,
                    what || ' must be a time such as 2030-01-31 23:59, 2030-01-31 or 2030-01-31T23:59+01:00');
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

-- Each returns the row as the settings would have it. What the registry leaves out of a course's stays as it is.
CREATE FUNCTION course_configured(course courses, settings jsonb) RETURNS courses LANGUAGE plpgsql AS $$
DECLARE
    zone text := course.time_zone;
    days numeric := settings -> 'late_days';
BEGIN
    IF lower(zone) <> lower(settings ->> 'time_zone') THEN
        -- PostgreSQL would also take CET, which has no summer time, and UTC+2, which lies west.
        zone := (SELECT z.name FROM pg_timezone_names z WHERE lower(z.name) = lower(settings ->> 'time_zone')
                 AND (z.name = 'UTC' OR z.name ~ '^(?!Etc/|posix/|right/).*/') LIMIT 1);
        PERFORM require(zone IS NOT NULL, 'time_zone must be UTC or a name such as Europe/Berlin');
    END IF;
    PERFORM require(days BETWEEN 0 AND 366, 'late_days can be 366 at most');
    course.time_zone := zone;
    course.late_days := coalesce(days, course.late_days);
    RETURN course;
END $$;

CREATE FUNCTION assignment_configured(assignment assignments, zone text, settings jsonb) RETURNS assignments
LANGUAGE plpgsql AS $$
DECLARE
    policy jsonb := coalesce(settings -> 'policy', '{}');
    opens timestamptz := course_time(policy ->> 'open', zone, 'open', false);
    due timestamptz := course_time(policy ->> 'due', zone, 'due', true);
    closes timestamptz := course_time(policy ->> 'close', zone, 'close', true);
BEGIN
    PERFORM require(opens < coalesce(due, closes), 'open must come before due'),
            require(due <= closes, 'close cannot come before due'),
            require(NOT policy ? 'late_penalty' OR coalesce(due < closes, false),
                    'late_penalty needs due and a later close, up to which late work is taken');
    assignment.description := settings ->> 'description';
    assignment.enabled := (settings -> 'enabled')::boolean;
    assignment.open_at := opens;
    assignment.due_at := coalesce(due, closes);
    assignment.close_at := coalesce(closes, due);
    assignment.grace := coalesce((policy -> 'grace_minutes')::integer, 0) * interval '1 min';
    assignment.late_percent := coalesce((policy #> '{late_penalty,percent}')::numeric, 0);
    assignment.late_per := coalesce(policy #>> '{late_penalty,per}', 'day');
    assignment.late_most := coalesce((policy #> '{late_penalty,most}')::numeric, 100);
    assignment.attempts := (policy -> 'attempts')::integer;
    assignment.cooldown := (policy -> 'cooldown_ms')::integer * interval '1 ms';
    -- A check shows what an attempt would, so it must not be a way round their limits unless staff say so.
    assignment.takes_checks := coalesce((policy -> 'checks')::boolean, NOT policy ?| '{attempts,cooldown_ms}');
    assignment.counts := coalesce(policy ->> 'counts', 'latest');
    assignment.has_leaderboard := coalesce((policy -> 'leaderboard')::boolean, false);
    RETURN assignment;
EXCEPTION WHEN data_exception THEN
    PERFORM require(false, 'The policy has a value that is out of range');
END $$;

CREATE FUNCTION settings_store(course courses, assignment assignments) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE courses c SET time_zone = course.time_zone, late_days = course.late_days
    WHERE c.id = course.id AND (c.time_zone, c.late_days) <> (course.time_zone, course.late_days);
    UPDATE assignments a
    SET (description, enabled, open_at, due_at, close_at, grace, late_percent, late_per, late_most, attempts, cooldown,
         takes_checks, counts, has_leaderboard)
      = (SELECT description, enabled, open_at, due_at, close_at, grace, late_percent, late_per, late_most, attempts, cooldown,
                takes_checks, counts, has_leaderboard FROM unnest(ARRAY[assignment]))
    WHERE a.id = assignment.id;
EXCEPTION WHEN check_violation THEN
    PERFORM require(false, 'The policy has a value that is out of range');
END $$;
