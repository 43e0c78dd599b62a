-- The one place that decides what counts.

CREATE TYPE grade AS (
    assignment_id integer,
    student_id integer,
    username text,
    grade numeric,            -- a percentage, after any penalty, adjustment or override
    is_override boolean,
    is_pending boolean,       -- it is null because it depends on withheld tests that have not ended, or have failed
    submission_id bigint,     -- the one that counts, which the fields down to `penalty` are about
    run_id bigint,
    received_at timestamptz,
    raw_score numeric,
    days_late integer,
    late_days_used integer,
    penalty numeric,
    late_days_before integer, -- what earlier assignments had left of the budget; in a class, known only if the student was late
    days_are_open boolean,    -- how many late days it takes depends on withheld tests that have not ended
    attempts integer,
    adjustment numeric        -- in percentage points. It waits for a grade to add to, and does nothing under an override
);

-- `days_spent` maps a student's id to the late days that they have used so far.
CREATE FUNCTION late_days_left(course courses, days_spent jsonb, student integer) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN course.late_days - coalesce((days_spent -> student::text)::integer, 0);

-- Each of those students' submissions for a grade. `raw_score` goes by all tests, or `as_student` by those that they see.
CREATE FUNCTION handed_in(assignment assignments, student_ids integer[], as_student boolean, last_close timestamptz,
                          regrade text, with_regrade boolean)
RETURNS TABLE (student_id integer, submission_id bigint, received_at timestamptz, due_at timestamptz, run_id bigint,
               counts boolean, is_pending boolean, has_points boolean, raw_score numeric, costs_attempt boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.owner_id, s.id, s.received_at, terms.due_at,
           CASE WHEN NOT known.awaits_withheld THEN x.run_id END,
           (x.counts OR known.awaits_withheld) IS TRUE AND NOT is_after(s.received_at, terms.close_at, assignment.grace),
           known.awaits_withheld AND NOT as_student,
           coalesce(s.part_percents[1] > 0, false),
           CASE WHEN as_student AND known.awaits_withheld THEN s.part_percents[known.stage + 1]
                WHEN as_student AND x.shown_percents IS NOT NULL THEN x.shown_percents[known.stage + 1]
                ELSE percentage(x.score, x.max_score) END,
           costs_attempt(s.id, s.has_visible_part, x.run_id, x.regrade_id, x.score)
    FROM owned s
    LEFT JOIN LATERAL standing(s.id, regrade, with_regrade) x ON true
    LEFT JOIN extended e ON e.assignment_id = assignment.id AND e.student_id = s.owner_id,
    LATERAL (SELECT coalesce(e.due_at, assignment.due_at) AS due_at,
                    coalesce(e.close_at, assignment.close_at) AS close_at) terms,
    LATERAL (SELECT coalesce(s.part_counts AND x.score IS NULL, false) AS awaits_withheld,
                    stage_at(assignment, last_close,
                             CASE WHEN as_student AND assignment.released THEN team_close(assignment, s.owner_id) END,
                             now()) AS stage) known
    WHERE s.assignment_id = assignment.id AND s.mode = 'grade' AND s.owner_id = ANY (student_ids);
END;

-- An adjustment takes no grade below zero.
CREATE FUNCTION after_adjustment(earned numeric, points numeric) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN CASE WHEN points IS NULL OR earned IS NULL THEN earned ELSE trim_scale(greatest(earned + points, least(earned, 0))) END;

-- One assignment's part of `grades`. `unsettled` are the students whose budget of late days is not known yet.
CREATE FUNCTION assignment_grades(course courses, assignment assignments, student_ids integer[], as_student boolean,
                                  days_spent jsonb, unsettled integer[], regrade text, with_regrade boolean)
RETURNS SETOF grade LANGUAGE plpgsql STABLE AS $$
DECLARE
    closes timestamptz := CASE WHEN as_student THEN last_close(assignment) END;
BEGIN
    RETURN QUERY
    WITH work AS (
        SELECT * FROM handed_in(assignment, student_ids, as_student, closes, regrade, with_regrade)
    ), overridden AS (
        SELECT o.student_id, o.grade FROM overrides o
        WHERE o.assignment_id = assignment.id AND o.student_id = ANY (student_ids)
    ), adjusted AS (
        SELECT j.student_id, j.points FROM adjustments j
        WHERE j.assignment_id = assignment.id AND j.student_id = ANY (student_ids)
    ), candidates AS MATERIALIZED (
        -- Most work is in time, and needs no call.
        SELECT w.*, CASE WHEN w.received_at > w.due_at
                         THEN lateness(assignment, course.time_zone, w.received_at, w.due_at,
                                       days_on_offer(late_days_left(course, days_spent, w.student_id), w.raw_score,
                                                     o.grade IS NOT NULL))
                         ELSE (0, 0, 0)::lateness END AS late
        FROM work w LEFT JOIN overridden o USING (student_id)
        WHERE w.counts
    ), scored AS (
        SELECT c.*, after_penalty(c.raw_score, (c.late).penalty) AS earned,
               CASE WHEN assignment.late_percent = 0 THEN false
                    WHEN assignment.counts = 'latest' THEN (c.late).days > 0
                    ELSE bool_or((c.late).days > 0) OVER (PARTITION BY c.student_id) END AS late_days_matter
        FROM candidates c
    ), chosen AS (
        -- The latest; or else the best, and of equals the latest that costs the fewest late days. One that is
        -- pending may be the best.
        SELECT DISTINCT ON (s.student_id)
               s.*, s.is_pending OR (s.late_days_matter AND s.student_id = ANY (unsettled)) AS is_open
        FROM scored s
        ORDER BY s.student_id,
                 assignment.counts = 'best' AND s.is_pending DESC,
                 CASE WHEN assignment.counts = 'best' THEN s.earned END DESC NULLS LAST,
                 CASE WHEN assignment.counts = 'best' AND s.earned IS NOT NULL THEN (s.late).days_used END,
                 s.submission_id DESC
    ), tried AS (
        SELECT w.student_id, count(*) FILTER (WHERE w.costs_attempt) AS attempts FROM work w GROUP BY w.student_id
    )
    SELECT assignment.id AS assignment_id,
           student_id,
           (SELECT p.username FROM students p WHERE p.id = student_id) AS username,
           coalesce(overridden.grade,
                    CASE WHEN NOT chosen.is_open THEN after_adjustment(chosen.earned, adjusted.points) END) AS grade,
           overridden.grade IS NOT NULL AS is_override,
           overridden.grade IS NULL AND coalesce(chosen.is_open, false) AS is_pending,
           chosen.submission_id,
           chosen.run_id,
           chosen.received_at,
           chosen.raw_score,
           (chosen.late).days AS days_late,
           coalesce((chosen.late).days_used, 0) AS late_days_used,
           (chosen.late).penalty,
           late_days_left(course, days_spent, student_id) AS late_days_before,
           -- It is not known yet which submission is the best, or whether the latest is a zero.
           overridden.grade IS NULL AND chosen.is_open AND chosen.late_days_matter
               AND (assignment.counts = 'best' OR ((chosen.late).days_used > 0 AND NOT chosen.has_points)) AS days_are_open,
           coalesce(tried.attempts, 0)::integer AS attempts,
           adjusted.points AS adjustment
    FROM tried FULL JOIN overridden USING (student_id) FULL JOIN adjusted USING (student_id) LEFT JOIN chosen USING (student_id);
END $$;

-- Those of the students who handed something in after the assignment was due. Only they can spend late days on it.
CREATE FUNCTION late_students(assignment assignments, student_ids integer[]) RETURNS integer[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT unnest(student_ids)
                 INTERSECT
                 SELECT o.student_id FROM submissions s, LATERAL (SELECT * FROM owners WHERE submission_id = s.id OFFSET 0) o
                 WHERE s.assignment_id = assignment.id AND s.received_at > assignment.due_at);
END $$;

-- A grade for each assignment and student of a course; `wanted` and `student_ids` narrow that unless they are null.
-- Late days go to assignments in the order in which they are due. `as_student` goes by the scores that the student
-- sees, so that not even the choice of the best tells of a withheld test. `regrade` and `with_regrade` are as for
-- `standing`.
CREATE FUNCTION grades(course_id integer, wanted integer, student_ids integer[], as_student boolean,
                       regrade text DEFAULT NULL, with_regrade boolean DEFAULT false) RETURNS SETOF grade
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan
SET jit = off SET work_mem = '32MB' AS $$
DECLARE
    course courses := (SELECT c FROM courses c WHERE c.id = course_id);
    assignment assignments;
    is_wanted boolean;
    takes_late_days boolean;
    is_class boolean;
    spenders integer[];
    concerned integer[];
    graded grade[];
    days_spent jsonb := '{}';
    unsettled integer[] := '{}';
BEGIN
    IF student_ids IS NULL THEN
        student_ids := ARRAY(SELECT p.id FROM students p WHERE p.course_id = course.id);
    END IF;
    -- Of a class, earlier assignments matter only for those who were late with the one that is wanted.
    is_class := cardinality(student_ids) > 10;
    IF is_class AND wanted IS NOT NULL AND course.late_days > 0 THEN
        spenders := (SELECT late_students(a, student_ids) FROM assignments a WHERE a.id = wanted);
    END IF;

    FOR assignment IN SELECT * FROM assignments a WHERE a.course_id = course.id ORDER BY a.due_at, a.name COLLATE "C" LOOP
        is_wanted := wanted IS NULL OR wanted = assignment.id;
        takes_late_days := course.late_days > 0 AND assignment.late_percent > 0;
        CONTINUE WHEN NOT is_wanted AND NOT takes_late_days;

        concerned := CASE WHEN is_class AND NOT is_wanted THEN late_students(assignment, spenders) ELSE student_ids END;
        -- For a few students, planning would take longer than the work. A class needs a plan for its size.
        IF is_class THEN
            PERFORM set_config('plan_cache_mode', CASE WHEN cardinality(concerned) > 100 THEN 'force_custom_plan'
                                                       ELSE 'force_generic_plan' END, true);
        END IF;
        graded := ARRAY(SELECT assignment_grades(course, assignment, concerned, as_student, days_spent, unsettled,
                                                 regrade, with_regrade));
        IF is_wanted THEN
            RETURN QUERY SELECT * FROM unnest(graded) g ORDER BY g.username COLLATE "C";
        END IF;
        EXIT WHEN wanted = assignment.id;

        IF takes_late_days THEN
            days_spent := days_spent || (
                SELECT coalesce(jsonb_object_agg(g.student_id, course.late_days - g.late_days_before + g.late_days_used), '{}')
                FROM unnest(graded) g WHERE g.late_days_used > 0);
            unsettled := unsettled || ARRAY(SELECT g.student_id FROM unnest(graded) g WHERE g.days_are_open);
        END IF;
    END LOOP;
END $$;

-- A row of nulls if the student has no submission, override or adjustment, or is null.
CREATE FUNCTION grade_of(assignment assignments, student integer, as_student boolean) RETURNS grade
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT g FROM grades(assignment.course_id, assignment.id, ARRAY[student], as_student) g);
END $$;

-- The grades that a change to that assignment could touch, for those students or with null for all. Late days move
-- between assignments, so with those the others are among them.
CREATE FUNCTION grades_around(assignment assignments, student_ids integer[], regrade text DEFAULT NULL,
                              with_regrade boolean DEFAULT false) RETURNS grade[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT g FROM courses c, grades(c.id, CASE WHEN c.late_days = 0 THEN assignment.id END, student_ids, false,
                                             regrade, with_regrade) g
             WHERE c.id = assignment.course_id);

-- Whose grades differ, with those of `assignment` first.
CREATE FUNCTION grade_changes(assignment assignments, before grade[], after grade[]) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_agg(
                   jsonb_build_object('assignment_id', a.name, 'username', username, 'before', b.grade, 'after', n.grade)
                   || jsonb_strip_nulls(jsonb_build_object('was_pending', nullif(b.is_pending, false),
                                                           'is_pending', nullif(n.is_pending, false)))
                   ORDER BY a.id <> assignment.id, a.name, username), '[]')
        FROM unnest(before) b FULL JOIN unnest(after) n USING (assignment_id, username)
        JOIN assignments a ON a.id = assignment_id
        WHERE b.grade IS DISTINCT FROM n.grade);
