-- An assignment as a whole, for its staff: who stands where, which tests fail and how, and what needs a person.

CREATE FUNCTION summary_of_report(run bigint, report jsonb) RETURNS result_summaries LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    summary result_summaries;
BEGIN
    summary.run_id := run;
    summary.unmet := report ->> 'unmet';
    WITH tests AS (
        SELECT test, test ->> 'verdict' NOT IN ('passed', 'skipped', 'build_failed') AS has_failed
        FROM jsonb_array_elements(report -> 'tests') test)
    SELECT hashtextextended(coalesce(string_agg(test ->> 'name', E'\n'), ''), 0),
           coalesce(string_agg(CASE WHEN has_failed THEN '000001' ELSE '000000' END, '')::numeric, 0),
           coalesce(array_agg(CASE WHEN NOT has_failed THEN 0
                                   ELSE hashtext(concat(test -> 'verdict', test -> 'message', test -> 'details')) | 1 END), '{}'),
           coalesce(bool_or(test ->> 'verdict' = 'build_failed'), false)
    INTO summary.test_list, summary.failures, summary.answers, summary.build_failed FROM tests;
    RETURN summary;
END $$;

CREATE FUNCTION summarise_result() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO result_summaries SELECT * FROM summary_of_report(NEW.run_id, NEW.report);
    RETURN NULL;
END $$;
CREATE TRIGGER summarised AFTER INSERT ON results FOR EACH ROW WHEN (NEW.score IS NOT NULL AND NOT NEW.is_trial)
EXECUTE FUNCTION summarise_result();

-- Results from before there were summaries get theirs here, with every `migrate` that finds any.
INSERT INTO result_summaries
SELECT s.* FROM results x, summary_of_report(x.run_id, x.report) s
WHERE x.score IS NOT NULL AND NOT x.is_trial AND NOT EXISTS (SELECT FROM result_summaries r WHERE r.run_id = x.run_id);

CREATE FUNCTION answer_json(example bigint, place integer, students bigint) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT jsonb_build_object('students', students, 'test', x.report -> 'tests' -> (place - 1), 'job_id', s.job_id)
        FROM results x JOIN submissions s ON s.id = x.submission_id WHERE x.run_id = example);

-- A run is in `run_ids` once for each student whose grade it gives. The ten tests that fail most have their three
-- commonest `answers`.
CREATE FUNCTION failures_json(run_ids bigint[]) RETURNS jsonb LANGUAGE plpgsql STABLE SET work_mem = '32MB' AS $$
BEGIN
    RETURN (
        WITH summaries AS MATERIALIZED (
            -- Appending nothing has a large array decompressed here, and not each time that it is read.
            SELECT s.run_id, s.test_list, s.failures, s.answers || '{}' AS answers, s.build_failed
            FROM unnest(run_ids) run JOIN result_summaries s ON s.run_id = run
        ), lists AS MATERIALIZED (
            SELECT s.test_list, min(s.run_id) AS example, lpad(sum(s.failures)::text, 6 * max(cardinality(s.answers)), '0') AS sums
            FROM summaries s WHERE s.failures > 0 GROUP BY 1
        ), counts AS MATERIALIZED (
            SELECT l.test_list, t.place::integer, t.test ->> 'name' AS name,
                   substr(l.sums, 6 * t.place::integer - 5, 6)::integer AS students
            FROM lists l, jsonb_array_elements((SELECT x.report -> 'tests' FROM results x WHERE x.run_id = l.example))
                          WITH ORDINALITY t (test, place)
        ), ranked AS MATERIALIZED (
            -- Versions may differ in their tests. A name's answers are those of the list in which it failed most.
            SELECT name, sum(students) AS students, row_number() OVER (ORDER BY sum(students) DESC, min(place)) AS rank,
                   (array_agg(test_list ORDER BY students DESC, test_list, place))[1] AS test_list,
                   (array_agg(place ORDER BY students DESC, test_list, place))[1] AS place
            FROM counts WHERE students > 0 GROUP BY name)
        SELECT jsonb_build_object(
            'build_failures', (SELECT count(*) FROM summaries s WHERE s.build_failed),
            'failed_tests', coalesce(jsonb_agg(jsonb_build_object(
                'name', r.name, 'students', r.students, 'answers', CASE WHEN r.rank <= 10 THEN (
                    SELECT jsonb_agg(answer_json(example, r.place, alike) ORDER BY alike DESC, example) FROM (
                        SELECT count(*) AS alike, min(run_id) AS example
                        FROM summaries s WHERE s.test_list = r.test_list AND s.answers[r.place] <> 0
                        GROUP BY s.answers[r.place] ORDER BY 1 DESC, 2 LIMIT 3) commonest) END)
                ORDER BY r.rank), '[]'))
        FROM ranked r);
END $$;

-- The last line of a cause, less what differs from run to run.
CREATE FUNCTION cause_pattern(cause text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(substring(rtrim(cause, E' \n') FROM '[^\n]*$'), $$'[^']*'|"[^"]*"|\S*\d\S*$$, '_', 'g');

-- Runs that failed through no fault of the student's, and may still cost somebody their grade. A later run with a score
-- mends one, as does an override, and a later submission that counts unless the faulty one had a score to lose.
CREATE FUNCTION open_faults(assignment assignments, graded grade[]) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        WITH failures AS (
            SELECT x.run_id FROM results x JOIN submissions s ON s.id = x.submission_id
            WHERE x.fault <> 'submission' AND NOT x.is_trial AND s.assignment_id = assignment.id AND s.mode = 'grade'
            -- The student hears nothing of a failure of the withheld tests, whoever is blamed for it.
            UNION SELECT x.run_id FROM unnest(graded) g, standing(g.submission_id) x WHERE g.is_pending AND x.score IS NULL
        ), open AS (
            SELECT DISTINCT ON (o.student_id, pattern)
                   o.student_id, x.fault, x.regrade_id IS NOT NULL AS is_regrade, s.job_id, s.received_at, cause, pattern
            FROM failures f JOIN results x USING (run_id) JOIN submissions s ON s.id = x.submission_id
            JOIN owners o ON o.submission_id = s.id
            LEFT JOIN unnest(graded) g ON g.student_id = o.student_id,
            failure_cause(x.report) cause, cause_pattern(cause) pattern
            WHERE NOT EXISTS (SELECT FROM results later
                              WHERE later.submission_id = s.id AND later.run_id > x.run_id AND NOT later.is_trial)
              AND g.is_override IS NOT TRUE
              AND (g.submission_id > s.id AND (x.regrade_id IS NULL OR assignment.counts = 'latest')) IS NOT TRUE
            ORDER BY o.student_id, pattern, x.run_id DESC
        ), groups AS (
            SELECT fault, (array_agg(cause ORDER BY received_at DESC))[1] AS cause, count(*) AS students,
                   jsonb_agg(jsonb_build_object('username', username_of(student_id), 'job_id', job_id, 'is_regrade', is_regrade,
                                                'received_at', rfc3339(received_at)) ORDER BY received_at DESC) AS jobs
            FROM open GROUP BY fault, pattern)
        SELECT jsonb_build_object(
            'students_with_faults', (SELECT count(DISTINCT student_id) FROM open),
            'faults', coalesce(jsonb_agg(to_jsonb(groups) ORDER BY students DESC, cause), '[]'))
        FROM groups);
END $$;

CREATE FUNCTION flagged_jobs(assignment assignments) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        WITH flagged AS (
            SELECT l.submission_id, jsonb_agg(l.detail - 'run' ORDER BY l.id) AS flags
            FROM audit_log l, standing(l.submission_id) x
            WHERE l.action = 'flagged' AND l.assignment_id = assignment.id AND x.run_id = (l.detail -> 'run')::bigint
            GROUP BY 1)
        SELECT jsonb_build_object('flagged', (SELECT count(*) FROM flagged), 'flags', coalesce(jsonb_agg(jsonb_build_object(
                   'job_id', s.job_id, 'username', username_of(first_owner(s)), 'received_at', rfc3339(s.received_at),
                   'flags', f.flags) ORDER BY s.id DESC), '[]'))
        FROM (SELECT * FROM flagged ORDER BY submission_id DESC LIMIT 100) f JOIN submissions s ON s.id = f.submission_id);
END $$;

-- For a student with no submission that counts: the `outcome` of their latest, as a job has it, or `waiting` or `only_checks`.
CREATE FUNCTION latest_without_grade(assignment assignments, student integer) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'job_id', s.job_id, 'received_at', rfc3339(s.received_at), 'unmet', summary.unmet,
            'outcome', CASE WHEN s.mode = 'check' THEN 'only_checks'
                            WHEN x.run_id IS NULL THEN 'waiting'
                            WHEN x.score IS NULL THEN outcome_of(x.report)
                            WHEN summary.unmet IS NOT NULL THEN 'unmet'
                            ELSE 'closed' END)
        FROM (SELECT * FROM owned s WHERE s.assignment_id = assignment.id AND s.owner_id = student
              ORDER BY s.mode = 'grade' DESC, s.id DESC LIMIT 1) s
        LEFT JOIN LATERAL standing(s.id) x ON true
        LEFT JOIN result_summaries summary ON summary.run_id = x.run_id);
END $$;

-- With a roster, its students and whoever else has work here. Without one, everybody whom the course knows.
CREATE FUNCTION class_rows(assignment assignments, graded grade[]) RETURNS json LANGUAGE plpgsql STABLE
SET enable_nestloop = off AS $$
DECLARE
    takes_everybody boolean := NOT has_roster(assignment.course_id);
BEGIN
    RETURN (
        SELECT coalesce(json_agg(json_strip_nulls(to_json(each)) ORDER BY each.username COLLATE "C"), '[]') FROM (
            SELECT p.username, p.name, p.section, nullif(p.role, 'student') AS role, m.team, g.grade, g.adjustment,
                   nullif(g.is_override, false) AS is_override, nullif(g.is_pending, false) AS is_pending,
                   nullif(g.days_late, 0) AS days_late, nullif(g.attempts, 0) AS attempts,
                   nullif(e.student_id IS NOT NULL, false) AS has_extension, rfc3339(g.received_at) AS received_at,
                   (SELECT s.job_id FROM submissions s WHERE s.id = g.submission_id) AS job_id,
                   CASE WHEN g.submission_id IS NULL THEN latest_without_grade(assignment, p.id) END AS latest
            FROM students p
            LEFT JOIN unnest(graded) g ON g.student_id = p.id
            LEFT JOIN team_members m ON (m.assignment_id, m.student_id) = (assignment.id, p.id)
            LEFT JOIN extensions e ON (e.assignment_id, e.student_id) = (assignment.id, p.id)
            WHERE p.course_id = assignment.course_id
              AND (g.student_id IS NOT NULL OR (p.role = 'student' AND (p.is_listed OR takes_everybody)))) each);
END $$;

CREATE FUNCTION distribution(graded grade[]) RETURNS jsonb LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH bands AS (SELECT least(greatest(floor(g.grade / 10), 0), 9) AS band, count(*) AS students
                   FROM unnest(graded) g WHERE g.grade IS NOT NULL GROUP BY 1)
    SELECT jsonb_build_object(
        'students', count(g.grade), 'pending', count(*) FILTER (WHERE g.is_pending), 'mean', round(avg(g.grade), 4),
        'median', round((percentile_cont(0.5) WITHIN GROUP (ORDER BY g.grade))::numeric, 4),
        'histogram', (SELECT jsonb_agg(coalesce(students, 0) ORDER BY band)
                      FROM generate_series(0, 9) band LEFT JOIN bands USING (band)))
    FROM unnest(graded) g;
END;

-- With nothing withheld. The figures are of students: work of the roster's staff is only listed.
CREATE FUNCTION api_assignment_overview(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
    graded grade[] := ARRAY(SELECT grades(assignment.course_id, assignment.id, NULL, false));
    staff_ids integer[] := ARRAY(SELECT p.id FROM students p WHERE p.course_id = who.course_id AND p.role <> 'student');
    of_students grade[] := ARRAY(SELECT g FROM unnest(graded) g WHERE g.student_id <> ALL (staff_ids));
BEGIN
    RETURN rules_json(assignment) || allowance_of(assignment, NULL) || distribution(of_students)
        || failures_json(ARRAY(SELECT g.run_id FROM unnest(of_students) g))
        || open_faults(assignment, graded) || flagged_jobs(assignment) || jsonb_build_object(
            'released', assignment.released,
            'version', (SELECT v.number FROM versions v WHERE v.id = assignment.live_version_id),
            'class', class_rows(assignment, graded),
            'queue', queue_info() || jsonb_build_object('own', (
                SELECT count(*) FROM queue q WHERE q.assignment_id = assignment.id AND q.run_id IS NOT NULL)));
END $$;
