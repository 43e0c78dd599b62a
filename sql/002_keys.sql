-- API keys. A secret is made here and returned once; only its SHA-256 is kept. It has 244 random bits, so
-- a slow hash would add nothing.

CREATE FUNCTION random_secret() RETURNS text LANGUAGE sql
RETURN replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '');

CREATE FUNCTION key_issue(name text, role text, course_id integer, action text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    secret text := 'gsk_' || random_secret();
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

-- RFC 2104, since pgcrypto takes a superuser to install.
CREATE FUNCTION hmac_sha256(secret bytea, message text) RETURNS bytea LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    key bit(512) := ('x' || encode(CASE WHEN length(secret) > 64 THEN sha256(secret) ELSE secret END, 'hex'))::bit(512);
BEGIN
    -- A bit string is sent as its length in four bytes, and then its bits.
    RETURN sha256(substr(varbit_send(key # ('x' || repeat('5c', 64))::bit(512)), 5)
                  || sha256(substr(varbit_send(key # ('x' || repeat('36', 64))::bit(512)), 5) || convert_to(message, 'UTF8')));
END $$;

-- A link to a page names a key, a subject, a student and its expiry. A new secret here ends every link.
CREATE TABLE link_secret (secret bytea NOT NULL);
INSERT INTO link_secret VALUES (decode(random_secret(), 'hex'));

CREATE FUNCTION base64url(bytes bytea) RETURNS text LANGUAGE sql IMMUTABLE
RETURN translate(encode(bytes, 'base64'), E'+/=\n', '-_');

CREATE FUNCTION link_signature(page text, body text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN base64url(hmac_sha256((SELECT secret FROM link_secret LIMIT 1), page || '.' || body));
END $$;

CREATE FUNCTION link_path(page text, key api_keys, subject text, student text, expiry timestamptz) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    body text := base64url(convert_to(jsonb_build_array(key.id, subject, student, extract(epoch FROM expiry)::bigint)::text, 'UTF8'));
BEGIN
    RETURN '/pages/' || page || '/' || body || '.' || link_signature(page, body);
END $$;

-- It always shows what the student may see, whoever asked for it. Within an hour, it stays the same.
CREATE FUNCTION link_to_report(key api_keys, job jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object('report_url', link_path('report', key, job ->> 'id', job ->> 'username',
                                                      date_trunc('hour', now()) + interval '7 days'));
END $$;
