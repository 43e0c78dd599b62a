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
                                                     'version', v.number) ORDER BY a.name), '[]')
        FROM assignments a JOIN versions v ON v.id = a.live_version_id
        WHERE a.course_id = key.course_id AND (a.enabled OR key.role = 'staff')));
END $$;

-- The newest hundred, without their reports. The best and the latest score are of them all.
CREATE FUNCTION api_submissions(key_sha256 bytea, assignment_name text, student text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    assignment assignments := assignment_for(key, assignment_name);
BEGIN
    IF assignment.id IS NULL THEN
        RETURN refusal(CASE WHEN key.id IS NULL THEN 'key' ELSE 'no_such_assignment' END);
    END IF;
    RETURN (
        SELECT jsonb_build_object(
            'description', assignment.description, 'best_score', max(score),
            'latest_score', (array_agg(score ORDER BY place) FILTER (WHERE score IS NOT NULL))[1],
            'submissions', coalesce(jsonb_agg(job - 'report' || link_to_report(key, job) ORDER BY place)
                                    FILTER (WHERE place <= 100), '[]'))
        FROM (SELECT job, (job #>> '{result,score}')::numeric AS score, row_number() OVER (ORDER BY s.id DESC) AS place
              FROM submissions s, job_of(s, false) AS job
              WHERE s.assignment_id = assignment.id AND s.username = student) jobs);
END $$;

CREATE FUNCTION api_upload(key_sha256 bytea, job text, student text) RETURNS TABLE (answer text, upload bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    status jsonb := api_status(key_sha256, job, student);
BEGIN
    answer := status #- '{job,report}';
    SELECT b.content INTO upload FROM submissions s JOIN blobs b ON b.sha256 = s.upload_sha256
    WHERE s.job_id = job AND status ? 'job';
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
    WHERE s.job_id = job AND q.worker_id IS NULL FOR UPDATE OF q;
    IF NOT FOUND THEN
        RETURN refusal('not_queued');
    END IF;
    PERFORM audit('key:' || key.name, 'cancelled', key.course_id, r.submission_id, '{}') FROM runs r WHERE r.id = entry.run_id;
    PERFORM finish_run(entry, '{"status": "failed", "fault": "submission", "score": null, "max_score": null, "tests": [],
                                "cancelled": true, "error": "This submission was cancelled before it was graded."}');
    RETURN api_status(key_sha256, job, student);
END $$;

-- `student` is null for the staff's overview, and set for an upload page.
CREATE FUNCTION api_link_create(key_sha256 bytea, assignment_name text, student text, seconds integer) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    expiry timestamptz := date_trunc('second', now()) + seconds * interval '1 s';
BEGIN
    IF key.id IS NULL OR (student IS NULL AND key.role <> 'staff') THEN
        RETURN refusal('key');
    ELSIF (assignment_for(key, assignment_name)).id IS NULL THEN
        RETURN refusal('no_such_assignment');
    END IF;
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
        (SELECT jsonb_build_object('key_sha256', encode(k.secret_sha256, 'base64'), 'subject', claims -> 1, 'username', claims -> 2)
         FROM api_keys k WHERE k.id = (claims -> 0)::integer AND to_timestamp((claims -> 3)::bigint) > now()
                           AND (key_find(k.secret_sha256)).id IS NOT NULL),
        refusal('link'));
END $$;

-- Of each student's latest submission that counts, with nothing withheld.
CREATE FUNCTION api_assignment_overview(key_sha256 bytea, assignment_name text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_find(key_sha256);
    assignment assignments := assignment_for(key, assignment_name);
BEGIN
    IF key.role IS DISTINCT FROM 'staff' OR assignment.id IS NULL THEN
        RETURN refusal(CASE WHEN key.role = 'staff' THEN 'no_such_assignment' ELSE 'key' END);
    END IF;
    RETURN (
        WITH ended AS NOT MATERIALIZED (
            SELECT s.*, x.run_id, x.fault, x.score, x.max_score, x.counts
            FROM submissions s JOIN results x ON x.run_id = (SELECT max(r.id) FROM runs r WHERE r.submission_id = s.id)
            WHERE s.assignment_id = assignment.id),
        latest AS (SELECT DISTINCT ON (username) run_id, percentage(score, max_score) AS percent
                   FROM ended WHERE counts ORDER BY username, id DESC)
        SELECT jsonb_build_object(
            'description', assignment.description,
            'students', (SELECT count(*) FROM latest),
            'median', (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY percent) FROM latest),
            'histogram', (SELECT jsonb_agg((SELECT count(*) FROM latest WHERE least(greatest(floor(percent / 10), 0), 9) = band
                                            AND percent IS NOT NULL) ORDER BY band) FROM generate_series(0, 9) AS band),
            'failed_tests', (SELECT coalesce(jsonb_agg(to_jsonb(t)), '[]') FROM (
                SELECT test ->> 'name' AS name, count(*) AS students
                FROM latest JOIN results x USING (run_id), jsonb_array_elements(x.report -> 'tests') AS test
                WHERE test ->> 'verdict' NOT IN ('passed', 'skipped') GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10) t),
            'faults', (SELECT coalesce(jsonb_agg(to_jsonb(f)), '[]') FROM (
                SELECT e.job_id, e.username, e.fault, rfc3339(e.received_at) AS received_at, right(x.report ->> 'log', 2000) AS log
                FROM ended e JOIN results x USING (run_id) WHERE e.fault <> 'submission' ORDER BY e.id DESC LIMIT 10) f),
            'queue', queue_info() || jsonb_build_object('own', (
                SELECT count(*) FROM queue q JOIN versions v ON v.id = q.version_id
                WHERE v.assignment_id = assignment.id AND q.run_id IS NOT NULL))));
END $$;
