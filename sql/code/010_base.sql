-- Small things that the rest builds on. The files of this folder are loaded in the order of their names.

CREATE FUNCTION copy_needs() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    SELECT ARRAY(SELECT jsonb_array_elements_text(v.options -> 'requires')),
           least(greatest(ceil((v.options #> '{resources,cpu_limit}')::numeric), 1), 1000000), coalesce(v.memory, 0)
    INTO NEW.labels, NEW.cores, NEW.memory FROM versions v WHERE v.id = NEW.version_id;
    RETURN NEW;
END $$;
CREATE TRIGGER copy_needs BEFORE INSERT ON queue FOR EACH ROW EXECUTE FUNCTION copy_needs();

-- The lock keeps it from `blobs_forget` until the caller has referred to it.
CREATE FUNCTION blob_store(content bytea) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    digest bytea := sha256(content);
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

-- The API answers 400 with this text, so it must not quote the request.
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

-- The programs compare this with the schema that they were built with.
CREATE FUNCTION schema_digests() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT concat_ws(' ', string_agg(sha256, ' ' ORDER BY number), (SELECT sha256 FROM loaded_schema)) FROM migrations
$$;
