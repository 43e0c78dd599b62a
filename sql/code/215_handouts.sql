-- The files of the live version that students may read: the task's text and its handout.

-- A worker stores them while it prepares the version, one by one.
CREATE FUNCTION worker_handout_put(version integer, file_path text, file_content bytea) RETURNS void LANGUAGE sql AS $$
    INSERT INTO handouts SELECT v.id, file_path, file_content FROM versions v WHERE v.id = version AND v.state = 'preparing'
    ON CONFLICT DO NOTHING
$$;

-- Null while students may not see them.
CREATE FUNCTION handout_version(who caller, assignment assignments) RETURNS integer LANGUAGE sql STABLE
RETURN CASE WHEN sees_everything(who) OR (assignment.enabled AND coalesce(now() >= assignment.open_at, true))
            THEN assignment.live_version_id END;

CREATE FUNCTION api_handouts(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    version integer := handout_version(who, assignment_required(who, assignment_name));
BEGIN
    RETURN jsonb_build_object(
        -- The worker has made it valid text.
        'task', (SELECT convert_from(h.content, 'UTF8') FROM handouts h WHERE h.version_id = version AND h.path = 'README.md'),
        'files', (SELECT coalesce(jsonb_agg(jsonb_build_object('path', h.path, 'size', length(h.content)) ORDER BY h.path), '[]')
                  FROM handouts h WHERE h.version_id = version AND h.path <> 'README.md'));
END $$;

CREATE FUNCTION api_handout(who caller, assignment_name text, file_path text) RETURNS TABLE (answer text, content bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    version integer := handout_version(who, assignment_required(who, assignment_name));
BEGIN
    SELECT h.content INTO content FROM handouts h WHERE h.version_id = version AND h.path = file_path;
    answer := CASE WHEN FOUND THEN '{}' ELSE refusal('file_unknown') END;
    RETURN NEXT;
END $$;
