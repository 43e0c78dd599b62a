-- A worker's side of a search for similar submissions. It holds a search for as long as its heartbeat lasts.

-- Those who have shared a team or a submission, directly or through others, are one author, under the least of their
-- names. So is a student who takes the course again. Anybody else has no row.
CREATE FUNCTION joint_authors(assignment_ids integer[]) RETURNS TABLE (member text, author text) LANGUAGE sql STABLE AS $$
    WITH RECURSIVE links (one, other) AS MATERIALIZED (
        SELECT username_of(one), username_of(other) FROM (
            SELECT m.student_id, min(m.student_id) OVER (PARTITION BY m.assignment_id, m.team) FROM team_members m
            WHERE m.assignment_id = ANY (assignment_ids)
            UNION SELECT o.student_id, min(o.student_id) OVER (PARTITION BY o.submission_id) FROM owners o
            WHERE o.assignment_id = ANY (assignment_ids)) ids (one, other)
        WHERE one <> other
    ), both_ways (one, other) AS MATERIALIZED (
        SELECT one, other FROM links UNION SELECT other, one FROM links
    ), reached (one, other) AS (
        SELECT * FROM both_ways UNION SELECT r.one, l.other FROM reached r JOIN both_ways l ON l.one = r.other)
    SELECT one, min(other) FROM reached GROUP BY 1
$$;

-- Each student's submission that counts, or else their latest; with `attempts`, all of them. An author's are next to each
-- other. Work of earlier courses, and of the course's staff, is only a reference.
CREATE FUNCTION works_to_compare(own integer, assignment_ids integer[], attempts boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE SET enable_nestloop = off SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN (
        WITH counting AS MATERIALIZED (
            SELECT g.student_id, g.submission_id FROM assignments a, grades(a.course_id, a.id, NULL, false) g
            WHERE a.id = ANY (assignment_ids)
        ), ranked AS (
            SELECT s.id, coalesce(j.author, p.username) AS author, s.assignment_id <> own OR p.role <> 'student' AS is_reference,
                   row_number() OVER (PARTITION BY s.owner_id ORDER BY c.submission_id, s.mode = 'grade' DESC, s.id DESC) AS place
            FROM owned s JOIN students p ON p.id = s.owner_id
            LEFT JOIN counting c ON (c.student_id, c.submission_id) = (s.owner_id, s.id)
            LEFT JOIN joint_authors(assignment_ids) j ON j.member = p.username
            WHERE s.assignment_id = ANY (assignment_ids)
        ), chosen AS (
            SELECT id, author, bool_and(is_reference) AS is_reference, min(place) AS place FROM ranked
            WHERE place = 1 OR attempts GROUP BY id, author)
        SELECT coalesce(jsonb_agg(jsonb_build_object('submission', id::text, 'author', author, 'is_reference', is_reference)
                                  ORDER BY author COLLATE "C", is_reference, place, id), '[]')
        FROM chosen);
END $$;

-- For each handout that differs from the others, a version that has it and the paths in it that could hold code.
CREATE FUNCTION handouts_to_leave_out(assignment_ids integer[]) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object('version', version_id::text, 'paths', paths)), '[]') FROM (
            SELECT DISTINCT ON (digests) * FROM (
                SELECT h.version_id, array_agg(h.path ORDER BY h.path) AS paths,
                       array_agg(sha256(h.content) ORDER BY h.path) AS digests
                FROM versions v JOIN handouts h ON h.version_id = v.id
                WHERE v.assignment_id = ANY (assignment_ids) AND v.state = 'ready' AND length(h.content) <= 16 << 20
                GROUP BY 1) each) differing);

CREATE FUNCTION end_search(search_name text, ending jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE searches s SET outcome = ending, known = NULL, worker_id = NULL WHERE s.id = search_name;
    PERFORM pg_notify('gradespool_done', a.name) FROM searches s JOIN assignments a ON a.id = s.assignment_id
    WHERE s.id = search_name;
END $$;

-- A worker asks when the queue has nothing for it. If it holds a search already, it has lost track of that one.
CREATE FUNCTION worker_search_claim(worker uuid, node_name text) RETURNS TABLE (plan text, solutions bytea)
LANGUAGE plpgsql AS $$
DECLARE
    search searches;
    assignment_ids integer[];
BEGIN
    SELECT * INTO search FROM searches s
    WHERE s.outcome IS NULL AND NOT EXISTS (SELECT FROM live_workers w WHERE w.id = s.worker_id AND w.id <> worker)
      AND EXISTS (SELECT FROM nodes n WHERE n.name = node_name AND NOT n.draining AND n.dedicated_to IS NULL)
    ORDER BY s.asked_at LIMIT 1 FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    DELETE FROM search_works w WHERE w.search_id = search.id;
    IF search.claims >= 3 THEN
        PERFORM end_search(search.id, '{"error": "Three workers failed to finish this search."}');
        RETURN;
    END IF;
    UPDATE searches s SET worker_id = worker, claims = s.claims + 1 WHERE s.id = search.id;
    assignment_ids := search.assignment_id || ARRAY(SELECT e.id FROM assignments a, earlier_assignments(a) e
                                                    WHERE a.id = search.assignment_id AND search.with_earlier);
    plan := jsonb_build_object('id', search.id, 'handouts', handouts_to_leave_out(assignment_ids),
                               'works', works_to_compare(search.assignment_id, assignment_ids, search.with_attempts));
    solutions := search.known;
    RETURN NEXT;
END $$;

CREATE FUNCTION worker_search_handout(version integer, file_path text) RETURNS bytea LANGUAGE sql STABLE
RETURN (SELECT h.content FROM handouts h WHERE h.version_id = version AND h.path = file_path);

-- No row unless the worker still holds that search. `upload` is null if it has expired or was erased.
CREATE FUNCTION worker_search_upload(worker uuid, search_name text, submission bigint)
RETURNS TABLE (file_name text, upload bytea, listing text) LANGUAGE sql STABLE AS $$
    SELECT u.filename, (SELECT b.content FROM blobs b WHERE b.sha256 = u.stored_sha256),
           coalesce((SELECT x.report -> 'files' FROM standing(u.id) st JOIN results x ON x.run_id = st.run_id),
                    (SELECT v.report -> 'files' FROM visible_parts v WHERE v.submission_id = u.id))::text
    FROM searches s LEFT JOIN submissions u ON u.id = submission WHERE s.id = search_name AND s.worker_id = worker
$$;

-- `findings` may have `works` and a `pair`, with the columns of their tables, and the `outcome` that ends the search. What was
-- erased or has expired meanwhile is passed over. Returns whether the worker still held the search.
CREATE FUNCTION worker_search_record(worker uuid, search_name text, findings jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM searches s WHERE s.id = search_name AND s.worker_id = worker FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM set_config('synchronous_commit', 'off', true);
    INSERT INTO search_works AS w
    SELECT search_name, f.number, f.submission_id, f.known_name, f.group_number, f.texts
    FROM jsonb_populate_recordset(NULL::search_works, findings -> 'works') f
    WHERE f.submission_id IS NULL
       OR EXISTS (SELECT FROM submissions u WHERE u.id = f.submission_id AND u.stored_sha256 IS NOT NULL FOR SHARE SKIP LOCKED)
    ON CONFLICT (search_id, number) DO UPDATE SET group_number = excluded.group_number;
    INSERT INTO search_pairs (search_id, a, b, score, a_passages, b_passages)
    SELECT search_name, f.a, f.b, round(f.score, 6), f.a_passages, f.b_passages
    FROM jsonb_populate_record(NULL::search_pairs, findings -> 'pair') f
    WHERE (SELECT count(*) FROM (SELECT FROM search_works w WHERE w.search_id = search_name AND w.number IN (f.a, f.b)
                                 FOR KEY SHARE SKIP LOCKED) kept) = 2
    ON CONFLICT DO NOTHING;
    IF findings ? 'outcome' THEN
        PERFORM end_search(search_name, findings -> 'outcome');
    END IF;
    RETURN true;
END $$;
