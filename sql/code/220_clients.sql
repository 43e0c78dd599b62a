-- What a client can ask beyond submitting and polling, and what the pages show.

CREATE FUNCTION api_assignments(key_sha256 bytea) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
BEGIN
    IF key.id IS NULL THEN
        RETURN refusal('key');
    END IF;
    RETURN jsonb_build_object('assignments', (
        SELECT coalesce(jsonb_agg(jsonb_build_object('id', a.name, 'description', a.description, 'enabled', a.enabled,
                                                     'version', v.number, 'open_at', rfc3339(a.open_at),
                                                     'due_at', rfc3339(a.due_at), 'close_at', rfc3339(a.close_at))
                                                     ORDER BY a.name), '[]')
        FROM assignments a JOIN versions v ON v.id = a.live_version_id
        WHERE a.course_id = key.course_id AND (a.enabled OR key.role = 'staff')));
END $$;

-- The newest hundred, without their reports. The best and the latest score are of them all.
CREATE FUNCTION api_submissions(key_sha256 bytea, assignment_name text, student text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    assignment assignments := assignment_required(key, assignment_name);
BEGIN
    RETURN allowance_of(assignment, student) || (
        SELECT jsonb_build_object(
            'grade', (SELECT g.grade FROM grades(key.course_id, assignment.id, student, true) g),
            'late_days_left', (SELECT c.late_days - (SELECT coalesce(sum(g.late_days_used), 0)
                                                     FROM grades(c.id, NULL, student, true) g
                                                     WHERE c.late_days > 0) FROM courses c WHERE c.id = key.course_id),
            'takes_checks', assignment.takes_checks, 'description', assignment.description, 'best_score', max(score),
            'latest_score', (array_agg(score ORDER BY place) FILTER (WHERE score IS NOT NULL))[1],
            'submissions', coalesce(jsonb_agg(job - 'report' || link_to_report(key, job) ORDER BY place)
                                    FILTER (WHERE place <= 100), '[]'))
        FROM (SELECT job, (job #>> '{result,score}')::numeric AS score, row_number() OVER (ORDER BY s.id DESC) AS place
              FROM submissions s, job_of(s, assignment, false) AS job
              WHERE s.assignment_id = assignment.id AND s.username = student) jobs);
END $$;

CREATE FUNCTION api_upload(key_sha256 bytea, job text, student text) RETURNS TABLE (answer text, upload bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    status jsonb := api_status(key_sha256, job, student);
BEGIN
    SELECT b.content INTO upload FROM submissions s JOIN blobs b ON b.sha256 = s.stored_sha256
    WHERE s.job_id = job AND status ? 'job';
    answer := CASE WHEN status ? 'job' AND NOT FOUND THEN refusal('upload_expired') ELSE status #- '{job,report}' END;
    RETURN NEXT;
END $$;

CREATE FUNCTION api_cancel(key_sha256 bytea, job text, student text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    status jsonb := api_status(key_sha256, job, student);
    entry queue;
BEGIN
    IF NOT status ? 'job' OR status #> '{job,report}' ? 'cancelled' THEN
        RETURN status;
    END IF;
    SELECT q.* INTO entry FROM queue q JOIN runs r ON r.id = q.run_id JOIN submissions s ON s.id = r.submission_id
    WHERE s.job_id = job AND r.regrade_id IS NULL AND q.worker_id IS NULL FOR UPDATE OF q;
    IF NOT FOUND THEN
        RETURN refusal('not_queued');
    END IF;
    PERFORM act_as('key:' || key.name);
    PERFORM finish_run(entry, '{"status": "failed", "fault": "submission", "score": null, "max_score": null, "tests": [],
                                "cancelled": true, "error": "This submission was cancelled before it was graded."}');
    RETURN api_status(key_sha256, job, student);
END $$;

-- `student` is null for the staff's overview, and set for an upload page.
CREATE FUNCTION api_link_create(key_sha256 bytea, assignment_name text, student text, seconds integer) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256, CASE WHEN student IS NULL THEN 'staff' ELSE 'client' END);
    expiry timestamptz := date_trunc('second', now()) + seconds * interval '1 s';
BEGIN
    PERFORM assignment_required(key, assignment_name);
    RETURN jsonb_build_object('expires_at', rfc3339(expiry), 'url',
                              link_path(CASE WHEN student IS NULL THEN 'overview' ELSE 'upload' END, key,
                                        assignment_name, student, expiry));
END $$;

-- What a link lets its holder do: act as its key, on one page. The key must still work.
CREATE FUNCTION api_link_open(page text, token text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    body text := split_part(token, '.', 1);
    claims jsonb;
BEGIN
    -- Hashed again, so that the time of the comparison says nothing about the right signature.
    IF sha256(convert_to(token, 'UTF8')) <> sha256(convert_to(body || '.' || link_signature(page, body), 'UTF8')) THEN
        RETURN refusal('link');
    END IF;
    claims := convert_from(decode(rpad(translate(body, '-_', '+/'), (length(body) + 3) / 4 * 4, '='), 'base64'), 'UTF8');
    RETURN coalesce(
        (SELECT jsonb_build_object('key_sha256', encode(k.secret_sha256, 'base64'), 'subject', claims -> 1,
                                   'username', claims -> 2)
         FROM api_keys k WHERE k.id = (claims -> 0)::integer AND to_timestamp((claims -> 3)::bigint) > now()
                           AND (key_find(k.secret_sha256)).id IS NOT NULL),
        refusal('link'));
END $$;

-- Of each student's grade, with nothing withheld.
CREATE FUNCTION api_assignment_overview(key_sha256 bytea, assignment_name text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    assignment assignments := assignment_required(key_find(key_sha256, 'staff'), assignment_name);
BEGIN
    RETURN (
        WITH graded AS (SELECT run_id, grade AS percent FROM grades(assignment.course_id, assignment.id, NULL, false)
                        WHERE run_id IS NOT NULL OR is_override)
        SELECT jsonb_build_object(
            'description', assignment.description,
            'time_zone', (SELECT c.time_zone FROM courses c WHERE c.id = assignment.course_id),
            'students', (SELECT count(*) FROM graded),
            'median', (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY percent) FROM graded),
            'histogram', (SELECT jsonb_agg((SELECT count(*) FROM graded WHERE least(greatest(floor(percent / 10), 0), 9) = band
                                            AND percent IS NOT NULL) ORDER BY band) FROM generate_series(0, 9) AS band),
            'failed_tests', (SELECT coalesce(jsonb_agg(to_jsonb(t)), '[]') FROM (
                SELECT test ->> 'name' AS name, count(*) AS students
                FROM graded JOIN results x USING (run_id), jsonb_array_elements(x.report -> 'tests') AS test
                WHERE test ->> 'verdict' NOT IN ('passed', 'skipped') GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10) t),
            'faults', (SELECT coalesce(jsonb_agg(to_jsonb(f)), '[]') FROM (
                SELECT e.job_id, e.username, x.fault, rfc3339(e.received_at) AS received_at,
                       right(x.report ->> 'log', 2000) AS log
                FROM submissions e, standing(e.id) x WHERE e.assignment_id = assignment.id AND x.fault <> 'submission'
                ORDER BY e.id DESC LIMIT 10) f),
            'queue', queue_info() || jsonb_build_object('own', (
                SELECT count(*) FROM queue q JOIN versions v ON v.id = q.version_id
                WHERE v.assignment_id = assignment.id AND q.run_id IS NOT NULL))));
END $$;

-- The same for a student and an assignment, and not to be traced from one assignment to the next.
CREATE FUNCTION pseudonym(assignment integer, student text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    bits bytea := sha256(convert_to(link_signature('pseudonym', assignment || ' ' || student), 'UTF8'));
    traits text[] := '{amber,azure,brisk,calm,coral,eager,gentle,golden,jade,keen,lucky,merry,nimble,quiet,silver,swift}';
    animals text[] := '{badger,crane,dolphin,falcon,fox,gecko,heron,ibis,koala,lynx,marten,otter,panda,raven,seal,wren}';
BEGIN
    RETURN concat_ws('-', traits[get_byte(bits, 0) % 16 + 1], animals[get_byte(bits, 1) % 16 + 1],
                     encode(substr(bits, 3, 3), 'hex'));
END $$;

-- Holds only what each student may see of their own work, whoever asks. It goes by the first value that the
-- grader reports, and then by score.
CREATE FUNCTION api_leaderboard(key_sha256 bytea, assignment_name text, student text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    assignment assignments := assignment_required(key, assignment_name);
BEGIN
    IF NOT assignment.has_leaderboard AND (key.role <> 'staff' OR student IS NOT NULL) THEN
        RETURN refusal('no_leaderboard');
    END IF;
    RETURN (
        SELECT jsonb_build_object('leaderboard', coalesce(jsonb_agg(to_jsonb(board) ORDER BY rank, name), '[]')) FROM (
            SELECT rank() OVER (ORDER BY CASE WHEN first ->> 'order' = 'asc' THEN first -> 'value' END,
                                         first -> 'value' DESC NULLS LAST, shown DESC NULLS LAST) AS rank,
                   pseudonym(assignment.id, g.username) AS name, coalesce(g.username = student, false) AS is_you,
                   shown AS score, "values"
            FROM grades(key.course_id, assignment.id, NULL, true) g JOIN results x USING (run_id),
                 LATERAL (SELECT coalesce(x.report -> 'leaderboard', '[]') AS "values",
                          x.report #> '{leaderboard,0}' AS first) reported,
                 LATERAL (SELECT after_penalty(g.raw_score, g.penalty) AS shown) earned) board);
END $$;
