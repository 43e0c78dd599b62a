-- API keys. A secret is made here and returned once; only its SHA-256 is kept. It has 244 random bits, so
-- a slow hash would add nothing.

CREATE FUNCTION random_secret() RETURNS text LANGUAGE sql
RETURN replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '');

CREATE FUNCTION key_issue(key api_keys) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    secret text := 'gsk_' || random_secret();
BEGIN
    IF key.expires_at <= now() THEN
        RAISE EXCEPTION 'the key would have expired on %', key.expires_at USING HINT = 'Give a later expires_at.';
    END IF;
    INSERT INTO api_keys (name, role, course_id, secret_sha256, replaces, expires_at)
    VALUES (key.name, key.role, key.course_id, sha256(convert_to(secret, 'UTF8')), key.id, key.expires_at);
    RETURN secret;
END $$;

CREATE VIEW current_keys AS SELECT * FROM api_keys WHERE replaced_at IS NULL AND revoked_at IS NULL;

CREATE FUNCTION key_create(name text, role text DEFAULT 'client', course text DEFAULT 'default',
                           expires_at timestamptz DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys;
BEGIN
    IF role NOT IN ('client', 'staff', 'monitor') THEN
        RAISE EXCEPTION 'a key''s role is client, staff or monitor, not %', role;
    END IF;
    IF EXISTS (SELECT FROM current_keys k WHERE k.name = key_create.name) THEN
        RAISE EXCEPTION 'there is a key named % already', name USING HINT = 'key_rotate gives it a new secret.';
    END IF;
    INSERT INTO courses (name) VALUES (course) ON CONFLICT DO NOTHING;
    SELECT name, role, course_named(course), expires_at INTO key.name, key.role, key.course_id, key.expires_at;
    RETURN key_issue(key);
END $$;

CREATE FUNCTION key_named(name text) RETURNS api_keys LANGUAGE plpgsql AS $$
DECLARE
    key api_keys;
BEGIN
    SELECT * INTO key FROM current_keys k WHERE k.name = key_named.name FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'there is no key named %', name;
    END IF;
    RETURN key;
END $$;

-- The new secret expires when the old one would have, unless `expires_at` says otherwise.
CREATE FUNCTION key_rotate(name text, overlap interval DEFAULT '0', expires_at timestamptz DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_named(name);
BEGIN
    UPDATE api_keys k SET replaced_at = coalesce(k.replaced_at, now()),
                          expires_at = least(k.expires_at, now() + coalesce(overlap, '0'))
    WHERE k.name = key.name AND k.revoked_at IS NULL;
    key.expires_at := coalesce(expires_at, key.expires_at);
    RETURN key_issue(key);
END $$;

CREATE FUNCTION key_revoke(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    key api_keys := key_named(name);
BEGIN
    UPDATE api_keys k SET revoked_at = now() WHERE k.name = key.name AND k.revoked_at IS NULL
                                               AND (k.id = key.id OR k.expires_at > now());
END $$;

-- A row of nulls unless a key that works has this hash, and at least that role: monitor, client, then staff.
CREATE FUNCTION key_find(key_sha256 bytea, least_role text DEFAULT 'client') RETURNS api_keys LANGUAGE plpgsql STABLE AS $$
DECLARE
    key api_keys;
BEGIN
    SELECT * INTO key FROM api_keys k
    WHERE k.secret_sha256 = key_sha256 AND k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > now())
      AND (k.role IN (least_role, 'staff') OR least_role = 'monitor');
    RETURN key;
END $$;

-- Writes once a minute at most, and then waits neither for the disk nor for another request.
CREATE FUNCTION key_note_use(key api_keys) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM key_uses u WHERE u.key_id = key.id AND u.used_at > now() - interval '1 min';
    IF NOT FOUND AND pg_try_advisory_xact_lock(0, key.id) THEN
        PERFORM set_config('synchronous_commit', 'off', true);
        INSERT INTO key_uses VALUES (key.id) ON CONFLICT (key_id) DO UPDATE SET used_at = now();
    END IF;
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

SELECT audit_table('link_secret', 'link_secret_added', 'link_secret_changed', 'link_secret_removed');

CREATE FUNCTION base64url(bytes bytea) RETURNS text LANGUAGE sql IMMUTABLE
RETURN translate(encode(bytes, 'base64'), E'+/=\n', '-_');

CREATE FUNCTION link_signature(page text, body text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN base64url(hmac_sha256((SELECT secret FROM link_secret LIMIT 1), page || '.' || body));
END $$;

CREATE FUNCTION link_path(page text, key api_keys, subject text, student text, expiry timestamptz) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    body text := base64url(convert_to(jsonb_build_array(key.id, subject, student,
                                                        extract(epoch FROM expiry)::bigint)::text, 'UTF8'));
BEGIN
    RETURN '/pages/' || page || '/' || body || '.' || link_signature(page, body);
END $$;

-- It always shows what the student may see, whoever asked for it. Within an hour, it stays the same.
CREATE FUNCTION link_to_report(key api_keys, job jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object('report_url', link_path('report', key, job ->> 'id', job ->> 'username',
                                                      date_trunc('hour', now()) + interval '7 days'));
END $$;
