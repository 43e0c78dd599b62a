-- Runs of the Jobe protocol. Their caller waits for the answer, so they are never retried, never wait for the
-- disk and are soon forgotten. They have a queue and workers of their own.

CREATE FUNCTION api_jobe_languages(who caller) RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT coalesce(jsonb_agg(jsonb_build_array(name, version) ORDER BY name), '[]') FROM jobe_languages
$$;

-- With no content, it only says whether the file is there.
CREATE FUNCTION api_jobe_file(who caller, file_id text, bytes bytea) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    IF bytes IS NOT NULL THEN
        INSERT INTO jobe_files VALUES (who.course_id, file_id, bytes)
        ON CONFLICT (course_id, id) DO UPDATE SET content = bytes, stored_at = now();
    END IF;
    RETURN to_jsonb(ARRAY[EXISTS (SELECT FROM jobe_files f WHERE f.course_id = who.course_id AND f.id = file_id)]);
END $$;

-- Queues the run if `new_spec` is given and its id is new. Then says how it stands.
CREATE FUNCTION api_jobe_run(who caller, run_id text, language_id text, file_ids jsonb, new_spec bytea,
                             address text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    run jobe_runs;
BEGIN
    SELECT * INTO run FROM jobe_runs r WHERE r.id = run_id AND r.course_id = who.course_id;
    IF run.result IS NOT NULL THEN
        RETURN jsonb_build_object('result', run.result);
    ELSIF FOUND AND run.worker_id IS NULL AND run.created_at <= now() - interval '10 s' THEN
        RETURN refusal('busy');
    ELSIF FOUND THEN
        RETURN '{}';
    ELSIF new_spec IS NULL THEN
        RETURN refusal('run_lost');
    -- Null until the first node has listed its languages, so that a run then waits for it.
    ELSIF (SELECT NOT bool_or(l.name = language_id) FROM jobe_languages l) THEN
        RETURN refusal('language_unknown');
    ELSIF EXISTS (SELECT jsonb_array_elements_text(file_ids) EXCEPT
                  SELECT f.id FROM jobe_files f WHERE f.course_id = who.course_id AND file_ids ? f.id) THEN
        RETURN refusal('file_missing');
    END IF;
    PERFORM set_config('synchronous_commit', 'off', true);
    INSERT INTO jobe_runs (id, course_id, spec) VALUES (run_id, who.course_id, new_spec);
    PERFORM audit('jobe_run', who.course_id, NULL, NULL, NULL, jsonb_build_object(
        'language', language_id, 'spec_sha256', encode(sha256(new_spec), 'hex'), 'address', address));
    NOTIFY gradespool_jobe;
    RETURN '{}';
END $$;

CREATE FUNCTION worker_jobe_languages(versions jsonb) RETURNS void LANGUAGE sql AS $$
    LOCK jobe_languages IN EXCLUSIVE MODE;
    DELETE FROM jobe_languages;
    INSERT INTO jobe_languages SELECT * FROM jsonb_each_text(versions);
$$;

CREATE FUNCTION worker_jobe_record(worker uuid, run_id text, outcome text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE jobe_runs r SET result = outcome, spec = '' WHERE r.id = run_id AND r.worker_id = worker AND r.result IS NULL;
    PERFORM set_config('synchronous_commit', 'off', true), pg_notify('gradespool_done', run_id);
END $$;

CREATE FUNCTION worker_jobe_claim(worker uuid, node_name text) RETURNS TABLE (run_id text, run_spec bytea, course text)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    -- Old runs, and any that this worker held before it was restarted, whose caller then hears that it is lost.
    DELETE FROM jobe_runs r WHERE r.id IN (
        SELECT o.id FROM jobe_runs o
        WHERE o.created_at < now() - interval '15 min' OR (o.result IS NULL AND o.worker_id = worker)
        FOR UPDATE SKIP LOCKED);
    -- A node that is drained or in trouble leaves these to others too.
    IF EXISTS (SELECT FROM nodes n WHERE n.name = node_name EXCEPT SELECT FROM ready_nodes n WHERE n.name = node_name) THEN
        RETURN;
    END IF;
    RETURN QUERY UPDATE jobe_runs r SET worker_id = worker
    WHERE r.id = (SELECT w.id FROM jobe_runs w
                  WHERE w.result IS NULL AND w.worker_id IS NULL AND w.created_at > now() - interval '10 s'
                  ORDER BY w.created_at LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING r.id::text COLLATE "default", r.spec, r.course_id::text;
END $$;

CREATE FUNCTION worker_jobe_file(course integer, file_id text) RETURNS bytea LANGUAGE sql STABLE AS $$
    SELECT f.content FROM jobe_files f WHERE f.course_id = course AND f.id = file_id
$$;

-- A client that misses a file sends it again.
CREATE FUNCTION worker_jobe_prune() RETURNS void LANGUAGE sql AS $$
    DELETE FROM jobe_files WHERE stored_at < now() - interval '7 days'
$$;
