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
    IF role NOT IN ('client', 'assistant', 'staff', 'monitor') THEN
        RAISE EXCEPTION 'a key''s role is client, assistant, staff or monitor, not %', role;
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

CREATE FUNCTION key_works(key api_keys) RETURNS boolean LANGUAGE sql STABLE
RETURN key.id IS NOT NULL AND key.revoked_at IS NULL AND (key.expires_at IS NULL OR key.expires_at > now());

-- Writes once a minute at most, and then waits neither for the disk nor for another request.
CREATE FUNCTION key_note_use(key integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM key_uses u WHERE u.key_id = key AND u.used_at > now() - interval '1 min';
    IF NOT FOUND AND pg_try_advisory_xact_lock(0, key) THEN
        PERFORM set_config('synchronous_commit', 'off', true);
        INSERT INTO key_uses VALUES (key) ON CONFLICT (key_id) DO UPDATE SET used_at = now();
    END IF;
END $$;
