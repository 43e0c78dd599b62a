-- Images travel between nodes through the database, as the tar archive of their files, in chunks.

CREATE FUNCTION course_of_version(version integer) RETURNS integer LANGUAGE sql STABLE
RETURN (SELECT a.course_id FROM versions v JOIN assignments a ON a.id = v.assignment_id WHERE v.id = version);

CREATE FUNCTION worker_image_find(version integer, inputs text) RETURNS jsonb LANGUAGE sql AS $$
    WITH found AS (
        UPDATE images i SET needed_at = now() FROM image_recipes r
        WHERE r.digest = i.digest AND r.course_id = course_of_version(version) AND r.inputs_sha256 = inputs
          AND NOT (SELECT v.rebuilds_image FROM versions v WHERE v.id = version)
        RETURNING r.digest, r.description)
    UPDATE versions v SET image = found.digest FROM found WHERE v.id = version AND v.state = 'preparing'
    RETURNING found.description
$$;

CREATE FUNCTION worker_image_put_chunk(image text, chunk integer, bytes bytea) RETURNS void LANGUAGE sql AS $$
    SELECT set_config('synchronous_commit', 'off', true);
    INSERT INTO images VALUES (image) ON CONFLICT (digest) DO UPDATE SET needed_at = now();
    INSERT INTO image_chunks VALUES (image, chunk, bytes) ON CONFLICT DO NOTHING;
$$;

CREATE FUNCTION worker_image_keep(version integer, inputs text, made jsonb, chunks integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- A crash of the server may have undone some, since they do not wait for the disk.
    IF (SELECT count(*) FROM image_chunks c WHERE c.digest = made ->> 'digest') <> chunks THEN
        RAISE EXCEPTION 'a part of the image was lost on its way';
    END IF;
    INSERT INTO image_recipes VALUES (course_of_version(version), inputs, made ->> 'digest', made)
    ON CONFLICT (course_id, inputs_sha256) DO UPDATE SET digest = excluded.digest, description = made;
    UPDATE versions v SET image = made ->> 'digest' WHERE v.id = version AND v.state = 'preparing';
END $$;

CREATE FUNCTION worker_image_get_chunk(image text, chunk integer) RETURNS bytea LANGUAGE sql STABLE AS $$
    SELECT c.content FROM image_chunks c WHERE c.digest = image AND c.number = chunk
$$;

-- An image goes a day after the last version that could still use it.
CREATE FUNCTION worker_images_prune() RETURNS void LANGUAGE sql AS $$
    UPDATE images i SET needed_at = now() FROM versions v
    WHERE v.image = i.digest AND (v.id IN (SELECT live_version_id FROM assignments) OR v.id IN (SELECT version_id FROM queue));
    DELETE FROM images WHERE needed_at < now() - interval '1 day';
$$;
