-- The one place that decides what a student may see. Results are stored whole and read through it.

-- The stage of what a student sees: 1 for `after_due_date` tests, plus 2 for `after_published` ones. Nobody sees
-- the first while anybody can still hand in, nor the second while they or a teammate can.
CREATE FUNCTION stage_at(assignment assignments, last_close timestamptz, own_close timestamptz, moment timestamptz)
RETURNS integer LANGUAGE sql STABLE
RETURN CASE WHEN assignment.close_at IS NULL THEN 3 * assignment.released::integer
            ELSE is_after(moment, last_close, assignment.grace)::integer
                 + 2 * (assignment.released AND is_after(moment, own_close, assignment.grace))::integer END;

CREATE FUNCTION team_close(assignment assignments, student integer) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT max((terms_of(assignment, member)).close_at) FROM unnest(team_of(assignment.id, student)) member);
END $$;

CREATE FUNCTION stage_of(assignment assignments, student integer) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF NOT is_after(now(), assignment.close_at, assignment.grace) THEN
        RETURN stage_at(assignment, assignment.close_at, assignment.close_at, now());
    END IF;
    RETURN stage_at(assignment, last_close(assignment), team_close(assignment, student), now());
END $$;

-- A visible part runs the tests of this stage. One that lacks `after_due_date` tests lacks the others too, which
-- may need them.
CREATE FUNCTION stage_to_run(stage integer) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN CASE WHEN stage = 2 THEN 0 ELSE stage END;

-- A student goes on seeing the visible part until there is more to show them, or a regrade. So they cannot tell
-- when the withheld tests ended, or how.
CREATE FUNCTION shows_visible_part(part visible_parts, result results, stage integer) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN part.run_id IS NOT NULL AND (result.score IS NULL OR (result.run_id = part.run_id AND stage & part.stage = stage));

-- A report's `visibilities` names those of its own keys that have one, as a test has.
CREATE FUNCTION student_report(report jsonb, stage integer) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    for_staff constant jsonb := '{"log": "hidden", "results": "hidden", "flags": "hidden", "pending": "hidden"}';
    seen text[] := array_remove(ARRAY['visible', CASE WHEN stage & 1 > 0 THEN 'after_due_date' END,
                                      CASE WHEN stage & 2 > 0 THEN 'after_published' END], NULL);
    unseen text[] := ARRAY(SELECT key FROM jsonb_each_text(for_staff || coalesce(report -> 'visibilities', '{}'))
                           WHERE value <> ALL (seen));
    shown record;
    hidden integer;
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
    hidden := jsonb_array_length(jsonb_path_query_array(report, '$.tests[*].visibility ? (@ == "hidden")'));
    RETURN report - unseen || jsonb_build_object('tests', shown.tests, 'score', shown.score, 'max_score', shown.max_score,
                                                 'withheld', jsonb_array_length(report -> 'tests') - shown.count)
           || jsonb_strip_nulls(jsonb_build_object('never_shown', nullif(hidden, 0)));
END $$;

-- Null where there is no score, or nothing to score out of.
CREATE FUNCTION percentage(score numeric, max_score numeric) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN trim_scale(round(100 * score / nullif(max_score, 0), 4));

CREATE FUNCTION report_percentage(report jsonb) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN percentage((report ->> 'score')::numeric, (report ->> 'max_score')::numeric);

-- By stage, for a report whose tests were run up to `last_stage`. Null if nothing is withheld.
CREATE FUNCTION shown_percents(report jsonb, last_stage integer DEFAULT 3) RETURNS numeric[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF student_report(report, 0) ? 'withheld' THEN
        RETURN ARRAY(SELECT report_percentage(student_report(report, stage & last_stage))
                     FROM generate_series(0, 3) stage ORDER BY stage);
    END IF;
    RETURN NULL;
END $$;

-- Whether the report has tests that are shown at that stage, and not from the start.
CREATE FUNCTION reveals_tests(report jsonb, stage integer) RETURNS boolean LANGUAGE sql STABLE
RETURN stage > 0 AND student_report(report, stage) -> 'tests' <> student_report(report, 0) -> 'tests';

-- Call it before a change that may withhold tests again.
CREATE FUNCTION note_exposures(assignment assignments) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Nobody sees more than a student with no extension.
    IF stage_of(assignment, NULL) = 0 THEN
        RETURN;
    END IF;
    INSERT INTO exposures
    SELECT assignment.id, p.id FROM students p, stage_of(assignment, p.id) stage
    WHERE p.course_id = assignment.course_id
      AND NOT EXISTS (SELECT FROM exposures e WHERE e.assignment_id = assignment.id AND e.student_id = p.id)
      AND EXISTS (SELECT FROM owned s, standing(s.id) x
                  WHERE s.assignment_id = assignment.id AND s.owner_id = p.id AND s.mode = 'grade'
                    AND x.shown_percents IS NOT NULL AND reveals_tests(x.report, stage))
    ON CONFLICT DO NOTHING;
END $$;
