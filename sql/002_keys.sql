-- API keys. A secret is made here and returned once; only its SHA-256 is kept. It has 244 random bits, so
-- a slow hash would add nothing.

CREATE FUNCTION key_issue(name text, role text, course_id integer, action text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    secret text := 'gsk_' || replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '');
BEGIN
    INSERT INTO api_keys (name, role, course_id, secret_sha256)
    VALUES (name, role, course_id, sha256(convert_to(secret, 'UTF8')));
    PERFORM audit('sql:' || session_user, action, course_id, NULL, jsonb_build_object('key', name, 'role', role));
    RETURN secret;
END $$;

CREATE FUNCTION key_create(name text, role text DEFAULT 'client', course text DEFAULT 'default') RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF role NOT IN ('client', 'staff') THEN
        RAISE EXCEPTION 'a key''s role is client or staff, not %', role;
    END IF;
    IF EXISTS (SELECT FROM api_keys k WHERE k.name = key_create.name AND k.replaced_at IS NULL) THEN
        RAISE EXCEPTION 'there is a key named % already', name USING HINT = 'key_rotate gives it a new secret.';
    END IF;
    INSERT INTO courses (name) VALUES (course) ON CONFLICT DO NOTHING;
    RETURN key_issue(name, role, (SELECT c.id FROM courses c WHERE c.name = course), 'key_created');
END $$;

CREATE FUNCTION key_retire(name text, overlap interval) RETURNS api_keys LANGUAGE plpgsql AS $$
DECLARE
    retired api_keys;
BEGIN
    UPDATE api_keys k SET replaced_at = now() WHERE k.name = key_retire.name AND k.replaced_at IS NULL
    RETURNING * INTO retired;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'there is no key named %', name;
    END IF;
    UPDATE api_keys k SET expires_at = least(k.expires_at, now() + coalesce(overlap, '0'))
    WHERE k.name = key_retire.name;
    RETURN retired;
END $$;

CREATE FUNCTION key_rotate(name text, overlap interval DEFAULT '0') RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    retired api_keys := key_retire(name, overlap);
BEGIN
    RETURN key_issue(name, retired.role, retired.course_id, 'key_rotated');
END $$;

CREATE FUNCTION key_revoke(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    retired api_keys := key_retire(name, '0');
BEGIN
    PERFORM audit('sql:' || session_user, 'key_revoked', retired.course_id, NULL, jsonb_build_object('key', name));
END $$;

-- A row of nulls if no key that works has this hash.
CREATE FUNCTION key_find(key_sha256 bytea) RETURNS api_keys LANGUAGE plpgsql STABLE AS $$
DECLARE
    key api_keys;
BEGIN
    SELECT * INTO key FROM api_keys k
    WHERE k.secret_sha256 = key_sha256 AND (k.expires_at IS NULL OR k.expires_at > now());
    RETURN key;
END $$;
