-- Regrades: one more run for each submission, on the live version.

-- Whose grades differ with and without the regrade's results.
CREATE FUNCTION regrade_changes(regrade regrades, assignment assignments) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    student_ids integer[];
BEGIN
    IF regrade.student_id IS NOT NULL THEN
        student_ids := ARRAY(SELECT DISTINCT o.student_id FROM runs r JOIN owners o USING (submission_id)
                             WHERE r.regrade_id = regrade.id);
    END IF;
    RETURN grade_changes(assignment, grades_around(assignment, student_ids, regrade.id, with_regrade => false),
                         grades_around(assignment, student_ids, regrade.id, with_regrade => true));
END $$;

CREATE FUNCTION log_ending(log text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN length(log) > 2000 THEN '[' || (length(log) - 2000)::text || E' earlier characters are left out]\n' ELSE '' END
       || right(log, 2000);

-- For staff: the end of the grader's log, which says more than what the student is told. Null unless it failed.
CREATE FUNCTION failure_cause(report jsonb) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN report ->> 'status' = 'completed' THEN NULL
            WHEN report ->> 'fault' = 'submission' THEN left(report ->> 'error', 2000)
            ELSE log_ending(coalesce(nullif(report ->> 'log', ''), report ->> 'error')) END;

CREATE FUNCTION regrade_failures(regrade regrades) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_agg(
                   jsonb_build_object('username', username_of(first_owner(s)), 'job_id', s.job_id, 'fault', x.fault,
                                      'cause', failure_cause(x.report))
                   ORDER BY s.id), '[]')
        FROM runs r JOIN results x ON x.run_id = r.id JOIN submissions s ON s.id = r.submission_id
        WHERE r.regrade_id = regrade.id AND x.status = 'failed' AND NOT x.report ? 'cancelled');

-- How it stands, and once it has ended, whose grades it changes.
CREATE FUNCTION api_regrade_status(who caller, assignment_name text, regrade_name text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
    regrade regrades := (SELECT g FROM regrades g WHERE g.id = regrade_name AND g.assignment_id = assignment.id);
    total bigint;
    done bigint;
    state jsonb;
BEGIN
    IF regrade.id IS NULL THEN
        RETURN refusal('regrade_unknown');
    END IF;
    SELECT count(*), count(x.run_id) INTO total, done
    FROM runs r LEFT JOIN results x ON x.run_id = r.id WHERE r.regrade_id = regrade.id;
    state := jsonb_build_object(
        'id', regrade.id, 'dry_run', regrade.is_trial, 'expired', regrade.expired, 'total', total, 'done', done,
        'username', username_of(regrade.student_id), 'latest', regrade.only_latest,
        'version', (SELECT v.number FROM versions v WHERE v.id = regrade.version_id));
    IF done < total THEN
        RETURN state;
    END IF;
    RETURN state || jsonb_build_object('failures', regrade_failures(regrade),
                                       'changes', regrade_changes(regrade, assignment));
END $$;

-- Behind all new submissions. Regrades take turns with each other, so a small one need not wait for a large one.
CREATE FUNCTION enqueue_regrade(regrade regrades, course integer, submission_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    head bigint := coalesce((SELECT min(q.turn) FROM queue q
                             WHERE q.worker_id IS NULL AND q.priority = 3 AND NOT q.gave_way), 0);
BEGIN
    WITH again AS (INSERT INTO runs (submission_id, version_id, regrade_id)
                   SELECT id, regrade.version_id, regrade.id FROM unnest(submission_ids) id RETURNING id)
    INSERT INTO queue (run_id, version_id, course_id, priority, turn)
    SELECT id, regrade.version_id, course, 3, head + row_number() OVER (ORDER BY id) FROM again;
    NOTIFY gradespool_work;
END $$;

-- The submissions of those students that a regrade should run. With `only_latest` those are the ones that count or could:
-- the latest that counts and all after it, or where the best counts, all.
CREATE FUNCTION due_for_regrade(regrade regrades, student_ids integer[]) RETURNS SETOF submissions
LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := (SELECT a FROM assignments a WHERE a.id = regrade.assignment_id);
    leaves_earlier boolean := regrade.only_latest AND assignment.counts = 'latest';
BEGIN
    RETURN QUERY
    WITH work AS (
        SELECT h.submission_id, max(h.submission_id) FILTER (WHERE h.counts) OVER (PARTITION BY h.student_id) AS counting_id
        FROM handed_in(assignment, student_ids, false, NULL, regrade.id, true) h)
    SELECT s.* FROM submissions s
    WHERE s.id IN (SELECT w.submission_id FROM work w WHERE (leaves_earlier AND w.submission_id < w.counting_id) IS NOT TRUE)
      AND NOT is_cancelled(s.id);
END $$;

-- A regrade with `only_latest` leaves earlier submissions out. If one of those comes to count, for those students or with
-- null for any, it is regraded after all. Returns how many runs that takes.
CREATE FUNCTION regrade_further(regrade regrades, student_ids integer[]) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    course integer := (SELECT a.course_id FROM assignments a WHERE a.id = regrade.assignment_id);
    more bigint[];
BEGIN
    PERFORM FROM courses c WHERE c.id = course FOR SHARE;
    student_ids := coalesce(student_ids, ARRAY(SELECT p.id FROM students p WHERE p.course_id = course));
    more := ARRAY(
        SELECT s.id FROM due_for_regrade(regrade, student_ids) s
        WHERE s.stored_sha256 IS NOT NULL
          -- One that came after the regrade began is not its business, nor is one that a later regrade has run.
          AND EXISTS (SELECT FROM owners o JOIN owners later USING (assignment_id, student_id)
                      JOIN runs r ON r.submission_id = later.submission_id
                      WHERE o.submission_id = s.id AND later.submission_id > s.id AND r.regrade_id = regrade.id)
          AND NOT EXISTS (SELECT FROM runs r LEFT JOIN regrades g ON g.id = r.regrade_id WHERE r.submission_id = s.id
                          AND (g.id = regrade.id OR (NOT g.is_trial AND g.version_id > regrade.version_id))));
    IF more <> '{}' THEN
        PERFORM enqueue_regrade(regrade, course, more);
    END IF;
    RETURN cardinality(more);
END $$;

-- After a change of the policy or of an extension. The answer is for the command's reply.
CREATE FUNCTION regrades_catch_up(assignment assignments, student_ids integer[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    regrade regrades;
    started integer := 0;
BEGIN
    FOR regrade IN SELECT * FROM regrades g WHERE g.assignment_id = assignment.id AND g.only_latest AND NOT g.is_trial
                   ORDER BY g.version_id DESC LOOP
        started := started + regrade_further(regrade, student_ids);
    END LOOP;
    RETURN jsonb_strip_nulls(jsonb_build_object('regrading', nullif(started, 0)));
END $$;

-- The program makes the id, as for a job.
CREATE FUNCTION api_regrade(who caller, assignment_name text, ask jsonb, regrade_name text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_to_change(who, assignment_name);
    is_for_all boolean := NOT ask ? 'username';
    regrade regrades;
    student_ids integer[];
    kept bigint[];
BEGIN
    -- No upload of the course expires, and no student is erased, until these runs are in the queue.
    PERFORM FROM courses c WHERE c.id = who.course_id FOR SHARE;
    regrade.id := regrade_name;
    regrade.assignment_id := assignment.id;
    regrade.version_id := assignment.live_version_id;
    regrade.student_id := student_find(who.course_id, meant_name(who.course_id, ask ->> 'username'));
    regrade.only_latest := coalesce((ask -> 'latest')::boolean, false);
    regrade.is_trial := coalesce((ask -> 'dry_run')::boolean, false);

    student_ids := CASE WHEN is_for_all THEN ARRAY(SELECT p.id FROM students p WHERE p.course_id = who.course_id)
                        ELSE ARRAY[regrade.student_id] END;
    SELECT array_agg(s.id ORDER BY s.id) FILTER (WHERE s.stored_sha256 IS NOT NULL),
           count(*) FILTER (WHERE s.stored_sha256 IS NULL)
    INTO kept, regrade.expired FROM due_for_regrade(regrade, student_ids) s;
    PERFORM require(is_for_all OR kept IS NOT NULL OR regrade.expired > 0, 'This student has no submission to regrade');

    INSERT INTO regrades VALUES (regrade.*) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        PERFORM enqueue_regrade(regrade, who.course_id, kept);
    END IF;
    RETURN api_regrade_status(who, assignment_name, regrade_name);
END $$;
