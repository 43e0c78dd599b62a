-- The hash chain over the audit log. Rows are sealed in batches, some seconds after they were written, so that
-- no submission waits for another's hash.

CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_seals EXECUTE FUNCTION refuse_change();

CREATE FUNCTION erasable_sha256(entry audit_log) RETURNS bytea LANGUAGE sql STABLE
RETURN coalesce(entry.erased_sha256,
                sha256(convert_to(jsonb_build_array(entry.salt, entry.username, entry.detail)::text, 'UTF8')));

CREATE FUNCTION row_sha256(entry audit_log) RETURNS bytea LANGUAGE sql STABLE
RETURN sha256(convert_to(jsonb_build_array(entry.id, rfc3339(entry.at), entry.actor, entry.login, entry.action, entry.course_id,
                                           entry.assignment_id, entry.submission_id)::text, 'UTF8') || erasable_sha256(entry));

CREATE FUNCTION seal_sha256(previous bytea, seal audit_seals) RETURNS bytea LANGUAGE sql STABLE
RETURN sha256(previous || convert_to(rfc3339(seal.sealed_at), 'UTF8')
              || (SELECT string_agg(digest, '' ORDER BY place)
                  FROM unnest(seal.row_sha256s) WITH ORDINALITY AS r (digest, place)));

-- Seals what has been committed, or its first batches. Returns how many rows that was.
CREATE FUNCTION audit_seal(most_batches integer DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    waiting int8multirange := (SELECT u.ids FROM audit_unsealed u FOR UPDATE);
    seal audit_seals := (SELECT s FROM audit_seals s ORDER BY s.number DESC LIMIT 1);
    sealed bigint := 0;
BEGIN
    FOR batch IN 1 .. coalesce(most_batches, 2147483647) LOOP
        SELECT coalesce(seal.number, 0) + 1, clock_timestamp(), array_agg(id ORDER BY id), array_agg(digest ORDER BY id)
        INTO seal.number, seal.sealed_at, seal.ids, seal.row_sha256s
        FROM (SELECT l.id, row_sha256(l) AS digest FROM unnest(waiting) gap, LATERAL (
                  SELECT * FROM audit_log l WHERE l.id >= lower(gap) AND l.id < coalesce(upper(gap), 9223372036854775807)
                  ORDER BY l.id LIMIT 5000) l
              LIMIT 5000) batch_rows;
        EXIT WHEN seal.ids IS NULL;
        seal.sha256 := seal_sha256(coalesce(seal.sha256, ''), seal);
        INSERT INTO audit_seals VALUES (seal.*);
        waiting := waiting - (SELECT range_agg(int8range(id, id + 1)) FROM unnest(seal.ids) id);
        sealed := sealed + cardinality(seal.ids);
    END LOOP;
    UPDATE audit_unsealed SET ids = waiting WHERE sealed > 0;
    RETURN sealed;
END $$;

-- A line to keep elsewhere. It stands for every row that has been sealed so far.
CREATE FUNCTION audit_checkpoint() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT s.number || ':' || encode(s.sha256, 'hex') FROM audit_seals s ORDER BY s.number DESC LIMIT 1
$$;

-- `problem` is null if all is well, and otherwise the first one.
CREATE FUNCTION audit_verify(checkpoint text DEFAULT NULL, OUT intact boolean, OUT problem text, OUT row_id bigint,
                             OUT sealed_rows bigint, OUT unsealed_rows bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    erased int8multirange := (SELECT coalesce(range_agg((l.detail ->> 'rows')::int8multirange), '{}') FROM audit_log l
                              WHERE l.submission_id IS NULL AND l.assignment_id IS NULL AND l.action = 'student_erased');
    covered int8multirange := '{}';
    previous bytea := '';
    seal audit_seals;
BEGIN
    intact := false;
    sealed_rows := 0;
    FOR seal IN SELECT * FROM audit_seals s ORDER BY s.number LOOP
        IF seal.sha256 <> seal_sha256(previous, seal) OR cardinality(seal.ids) <> cardinality(seal.row_sha256s) THEN
            problem := format('seal %s was altered, or one before it is missing', seal.number);
            row_id := seal.ids[1];
            RETURN;
        END IF;
        SELECT r.id, CASE WHEN l.id IS NULL THEN 'the row is missing' ELSE 'the row was altered' END INTO row_id, problem
        FROM unnest(seal.ids, seal.row_sha256s) r (id, digest) LEFT JOIN audit_log l ON l.id = r.id
        WHERE l.id IS NULL OR row_sha256(l) IS DISTINCT FROM r.digest
           OR (l.erased_sha256 IS NOT NULL AND (NOT erased @> l.id OR num_nonnulls(l.username, l.detail) > 0))
        ORDER BY r.id LIMIT 1;
        IF FOUND THEN
            RETURN;
        END IF;
        previous := seal.sha256;
        covered := covered + (SELECT range_agg(int8range(id, id + 1)) FROM unnest(seal.ids) id);
        sealed_rows := sealed_rows + cardinality(seal.ids);
    END LOOP;

    SELECT count(*), min(l.id) FILTER (WHERE NOT (SELECT u.ids FROM audit_unsealed u) @> l.id) INTO unsealed_rows, row_id
    FROM unnest('{(,)}'::int8multirange - covered) gap
    JOIN audit_log l ON l.id >= coalesce(lower(gap), -9223372036854775807) AND l.id < coalesce(upper(gap), 9223372036854775807);
    IF row_id IS NOT NULL THEN
        problem := 'the row is in no seal, and is not waiting for one';
    ELSIF (SELECT '{[1,)}'::int8multirange - covered - u.ids FROM audit_unsealed u) <> '{}' THEN
        problem := 'the row is missing, and so is its seal';
        row_id := (SELECT lower('{[1,)}'::int8multirange - covered - u.ids) FROM audit_unsealed u);
    ELSIF checkpoint IS NOT NULL AND NOT EXISTS (
        SELECT FROM audit_seals s WHERE s.number || ':' || encode(s.sha256, 'hex') = btrim(checkpoint, E' \t\r\n')) THEN
        problem := 'no seal matches the checkpoint: the log was cut short or sealed anew';
    END IF;
    intact := problem IS NULL;
END $$;
