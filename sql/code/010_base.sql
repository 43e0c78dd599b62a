-- Small things that the rest builds on.

-- The lock keeps it from `blobs_forget` until the caller has referred to it. A caller that knows its digest passes that on.
CREATE FUNCTION blob_store(content bytea, known_digest bytea DEFAULT NULL) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    digest bytea := coalesce(known_digest, sha256(content));
BEGIN
    LOOP
        INSERT INTO blobs VALUES (digest, content) ON CONFLICT DO NOTHING;
        EXIT WHEN FOUND;
        PERFORM FROM blobs b WHERE b.sha256 = digest FOR KEY SHARE;
        EXIT WHEN FOUND;
    END LOOP;
    RETURN digest;
END $$;

CREATE FUNCTION course_named(course text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
DECLARE
    found_id integer := (SELECT c.id FROM courses c WHERE c.name = course);
BEGIN
    IF found_id IS NULL THEN
        RAISE EXCEPTION 'there is no course named %', course;
    END IF;
    RETURN found_id;
END $$;

-- A function of the API refuses by returning this, and the program words it. Any other keys go to the client.
CREATE FUNCTION refusal(name text) RETURNS jsonb LANGUAGE sql STABLE RETURN jsonb_build_object('refusal', name);

-- The same from deeper down: it ends the call.
CREATE FUNCTION refuse(name text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING MESSAGE = name, ERRCODE = 'GS001';
END $$;

-- The API answers 400 with this text, so it must not quote the request. A condition that is null passes.
CREATE FUNCTION require(condition boolean, otherwise text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT condition THEN
        RAISE EXCEPTION USING MESSAGE = otherwise, ERRCODE = 'GS400';
    END IF;
END $$;

CREATE FUNCTION rfc3339(moment timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"');

-- Whatever the server's setting, the reply to this transaction follows its flush to disk.
CREATE FUNCTION commit_durably() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
END $$;

-- For a reply that vouches for an earlier commit, whose own wait for a standby may have been cut short. A transaction
-- that has written to the log waits for all that came before it.
CREATE FUNCTION confirm_durable() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_standby_names') <> '' THEN
        PERFORM commit_durably(), pg_logical_emit_message(true, 'gradespool', '');
    END IF;
END $$;

-- The programs compare this with the schema that they were built with.
CREATE FUNCTION schema_digests() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT concat_ws(' ', string_agg(sha256, ' ' ORDER BY number), (SELECT sha256 FROM loaded_schema)) FROM migrations
$$;
