-- What staff ask and read of a search for similar submissions. No grade depends on any of it.

-- Those of the same name in the course that this one was copied from, and so on back.
CREATE FUNCTION earlier_assignments(assignment assignments) RETURNS SETOF assignments LANGUAGE sql STABLE AS $$
    WITH RECURSIVE line (id) AS (
        SELECT assignment.course_id UNION SELECT c.copied_from FROM line JOIN courses c USING (id))
    SELECT a.* FROM line JOIN assignments a ON (a.course_id, a.name) = (line.id, assignment.name)
    WHERE a.id <> assignment.id
$$;

-- LTI notes this by itself. Null takes it back.
CREATE FUNCTION course_copied_from(course text, original text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    UPDATE courses c SET copied_from = CASE WHEN original IS NOT NULL THEN course_named(original) END
    WHERE c.id = (SELECT course_named(course));
    -- A search shows no work of a course that its own is no longer a copy of.
    DELETE FROM searches s USING assignments a
    WHERE a.id = s.assignment_id AND s.with_earlier AND (s.outcome IS NULL OR EXISTS (
        SELECT FROM search_works w JOIN submissions u ON u.id = w.submission_id
        WHERE w.search_id = s.id AND u.assignment_id <> a.id
          AND u.assignment_id NOT IN (SELECT e.id FROM earlier_assignments(a) e)));
$$;

CREATE FUNCTION forget_compared_text() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM search_works w WHERE w.submission_id = NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER no_longer_compared AFTER UPDATE OF stored_sha256 ON submissions FOR EACH ROW
WHEN (NEW.stored_sha256 IS NULL) EXECUTE FUNCTION forget_compared_text();

-- `course` is there only for work of an earlier one.
CREATE FUNCTION work_json(search searches, wanted integer) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_strip_nulls(jsonb_build_object(
                'known', w.known_name, 'job_id', s.job_id, 'received_at', rfc3339(s.received_at),
                'course', (SELECT c.name FROM assignments a JOIN courses c ON c.id = a.course_id
                           WHERE a.id = s.assignment_id AND a.id <> search.assignment_id)))
                || jsonb_build_object('people', people_json(owners_of(s.id)))
            FROM search_works w LEFT JOIN submissions s ON s.id = w.submission_id
            WHERE (w.search_id, w.number) = (search.id, wanted));
END $$;

CREATE FUNCTION pair_json(search searches, pair search_pairs) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('id', pair.id, 'score', pair.score, 'a', work_json(search, pair.a), 'b', work_json(search, pair.b),
                          'stands_out', pair.score >= (search.outcome -> 'threshold')::numeric);

-- Those of three or more, each with its first twenty members and its best pair.
CREATE FUNCTION groups_json(search searches) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        WITH groups AS (
            SELECT w.group_number, array_agg(w.number ORDER BY w.number) AS members FROM search_works w
            WHERE w.search_id = search.id AND w.group_number IS NOT NULL GROUP BY 1 HAVING count(*) > 2 ORDER BY 1 LIMIT 100)
        SELECT coalesce(jsonb_agg(jsonb_build_object(
            'size', cardinality(g.members),
            'members', (SELECT jsonb_agg(work_json(search, member)) FROM unnest(g.members[:20]) member),
            'pair', (SELECT min(p.id) FROM search_pairs p WHERE p.search_id = search.id AND p.a = ANY (g.members)
                     AND p.b = ANY (g.members))) ORDER BY g.group_number), '[]')
        FROM groups g);
END $$;

CREATE FUNCTION api_similar(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
    search searches;
    answer jsonb;
BEGIN
    SELECT s.id, s.assignment_id, s.with_attempts, s.with_earlier, s.asked_at, s.worker_id, s.outcome
    INTO search.id, search.assignment_id, search.with_attempts, search.with_earlier, search.asked_at, search.worker_id,
         search.outcome
    FROM searches s WHERE s.assignment_id = assignment.id;
    answer := jsonb_strip_nulls(jsonb_build_object(
        'state', CASE WHEN search.id IS NULL THEN 'none'
                      WHEN search.outcome ? 'error' THEN 'failed'
                      WHEN search.outcome IS NOT NULL THEN 'done'
                      WHEN search.worker_id IS NULL THEN 'waiting'
                      ELSE 'running' END,
        'has_earlier', EXISTS (SELECT FROM earlier_assignments(assignment)), 'asked_at', rfc3339(search.asked_at),
        'attempts', search.with_attempts, 'earlier', search.with_earlier)) || coalesce(search.outcome, '{}');
    IF answer ->> 'state' <> 'done' THEN
        RETURN answer;
    END IF;
    RETURN answer || jsonb_build_object(
        'groups', groups_json(search),
        'pairs', (SELECT coalesce(jsonb_agg(pair_json(search, p) ORDER BY p.id), '[]') FROM search_pairs p
                  WHERE p.search_id = search.id));
END $$;

-- It replaces the assignment's last search, unless that has the same id.
CREATE FUNCTION api_similar_start(who caller, assignment_name text, search_name text, attempts boolean, earlier boolean,
                                  solutions bytea) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_to_change(who, assignment_name);
    detail jsonb := jsonb_strip_nulls(jsonb_build_object('attempts', attempts, 'earlier', earlier,
                                                         'known_sha256', encode(sha256(solutions), 'hex')));
BEGIN
    PERFORM require(NOT earlier OR EXISTS (SELECT FROM earlier_assignments(assignment)),
                    'This course is not a copy of one that has this assignment');
    PERFORM pg_advisory_xact_lock(hashtextextended('gradespool search', assignment.id));
    DELETE FROM searches s WHERE s.assignment_id = assignment.id AND s.id <> search_name;
    INSERT INTO searches (id, assignment_id, with_attempts, with_earlier, known)
    VALUES (search_name, assignment.id, attempts, earlier, solutions) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        PERFORM audit('similarity_searched', who.course_id, assignment.id, NULL, NULL, detail);
        PERFORM audit('similarity_searched', a.course_id, a.id, NULL, NULL,
                      jsonb_build_object('for_course', (SELECT c.name FROM courses c WHERE c.id = who.course_id)))
        FROM earlier_assignments(assignment) a WHERE earlier;
        NOTIFY gradespool_work;
    END IF;
    RETURN api_similar(who, assignment_name);
END $$;

-- The tests that both fail in the same way, where no more than three students, or a tenth of the class, ever did.
CREATE FUNCTION rare_failures(assignment integer, one bigint, other bigint) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    a result_summaries := (SELECT s FROM standing(one) x JOIN result_summaries s ON s.run_id = x.run_id);
    b result_summaries := (SELECT s FROM standing(other) x JOIN result_summaries s ON s.run_id = x.run_id);
    most bigint := (SELECT greatest(3, count(DISTINCT o.student_id) / 10) FROM owners o WHERE o.assignment_id = assignment);
BEGIN
    RETURN (
        WITH class AS MATERIALIZED (
            SELECT team_lead(assignment, first_owner(u)) AS student_id, s.answers || '{}' AS answers
            FROM submissions u, standing(u.id) x, result_summaries s
            WHERE u.assignment_id = assignment AND s.run_id = x.run_id AND s.test_list = a.test_list
        ), shared AS (
            SELECT place, (SELECT count(DISTINCT c.student_id) FROM class c WHERE c.answers[place] = a.answers[place]) AS students
            FROM generate_subscripts(a.answers, 1) place
            WHERE a.test_list = b.test_list AND a.answers[place] <> 0 AND a.answers[place] = b.answers[place])
        SELECT coalesce(jsonb_agg(answer_json(a.run_id, place, students) - 'job_id' ORDER BY students, place), '[]')
        FROM (SELECT * FROM shared WHERE students <= most ORDER BY students, place LIMIT 10) rarest);
END $$;

-- `began_at` is when its owners first handed anything in, since whoever came first may have handed in again.
CREATE FUNCTION work_details(work search_works, passages jsonb) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object(
    'began_at', (SELECT rfc3339(min(s.received_at))
                 FROM owners o JOIN owned s ON (s.assignment_id, s.owner_id) = (o.assignment_id, o.student_id)
                 WHERE o.submission_id = work.submission_id),
    'files', (SELECT coalesce(jsonb_agg(jsonb_build_object('path', key, 'text', value,
                                                           'passages', coalesce(passages -> key, '[]'))
                                        ORDER BY key COLLATE "C"), '[]')
              FROM jsonb_each(work.texts))));

CREATE FUNCTION api_similar_pair(who caller, assignment_name text, pair_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
    search searches := (SELECT s FROM searches s WHERE s.assignment_id = assignment.id AND s.outcome ? 'threshold');
    pair search_pairs := (SELECT p FROM search_pairs p WHERE p.search_id = search.id AND p.id::text = pair_name);
    a search_works := (SELECT w FROM search_works w WHERE (w.search_id, w.number) = (search.id, pair.a));
    b search_works := (SELECT w FROM search_works w WHERE (w.search_id, w.number) = (search.id, pair.b));
    answer jsonb := pair_json(search, pair);
BEGIN
    IF pair.id IS NULL THEN
        RETURN refusal('pair_unknown');
    END IF;
    RETURN answer || jsonb_build_object(
        'a', (answer -> 'a') || work_details(a, pair.a_passages),
        'b', (answer -> 'b') || work_details(b, pair.b_passages),
        'usual', search.outcome -> 'usual', 'failures', rare_failures(assignment.id, a.submission_id, b.submission_id));
END $$;
