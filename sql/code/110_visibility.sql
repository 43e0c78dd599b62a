-- The one place that decides what a student may see. Results are stored whole and read through it.

-- The stage of what a student sees: 1 for `after_due_date` tests, plus 2 for `after_published` ones. Nobody sees
-- the first while anybody can still hand in, nor the second while they can themselves.
CREATE FUNCTION stage_of(assignment assignments, student integer) RETURNS integer LANGUAGE plpgsql STABLE AS $$
DECLARE
    stage integer := 0;
BEGIN
    IF assignment.close_at IS NULL THEN
        RETURN CASE WHEN assignment.released THEN 3 ELSE 0 END;
    END IF;
    IF is_after(now(), last_close(assignment), assignment.grace) THEN
        stage := stage + 1;
    END IF;
    IF assignment.released AND is_after(now(), (terms_of(assignment, student)).close_at, assignment.grace) THEN
        stage := stage + 2;
    END IF;
    RETURN stage;
END $$;

-- A report's `visibilities` names those of its own keys that have one, as a test has.
CREATE FUNCTION student_report(report jsonb, stage integer) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    seen text[] := array_remove(ARRAY['visible', CASE WHEN stage & 1 > 0 THEN 'after_due_date' END,
                                      CASE WHEN stage & 2 > 0 THEN 'after_published' END], NULL);
    unseen text[] := ARRAY(SELECT key FROM jsonb_each_text('{"log": "hidden", "results": "hidden", "flags": "hidden"}'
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
