-- Signed links to pages. A link names a key, a subject, a student and its expiry, and one for staff a person and a role.
-- A new `link_secret` ends them all.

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

CREATE FUNCTION from_base64url(encoded text) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN decode(rpad(translate(encoded, '-_', '+/'), (length(encoded) + 3) / 4 * 4, '='), 'base64');

CREATE FUNCTION link_signature(page text, body text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN base64url(hmac_sha256((SELECT secret FROM link_secret LIMIT 1), page || '.' || body));
END $$;

CREATE FUNCTION link_path(page text, key_id integer, subject text, username text, expiry timestamptz,
                          person text DEFAULT NULL, role text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    claims jsonb := jsonb_build_array(key_id, subject, username, extract(epoch FROM expiry)::bigint);
    body text;
BEGIN
    IF person IS NOT NULL OR role IS NOT NULL THEN
        claims := claims || jsonb_build_array(person, role);
    END IF;
    body := base64url(convert_to(claims::text, 'UTF8'));
    RETURN '/pages/' || page || '/' || body || '.' || link_signature(page, body);
END $$;

CREATE TYPE link AS (key_id integer, subject text, username text, person text, role text);

-- A row of nulls unless the token was signed for this page, and has not expired.
CREATE FUNCTION link_read(page text, token text) RETURNS link LANGUAGE plpgsql STABLE AS $$
DECLARE
    body text := split_part(token, '.', 1);
    signed text := body || '.' || link_signature(page, body);
    claims jsonb;
    link link;
BEGIN
    -- Hashed again, so that the time of the comparison says nothing about the right signature.
    IF (sha256(convert_to(token, 'UTF8')) = sha256(convert_to(signed, 'UTF8'))) IS NOT TRUE THEN
        RETURN link;
    END IF;
    claims := convert_from(from_base64url(body), 'UTF8');
    IF to_timestamp((claims -> 3)::bigint) > now() THEN
        link.key_id := claims -> 0;
        link.subject := claims ->> 1;
        link.username := claims ->> 2;
        link.person := claims ->> 4;
        link.role := claims ->> 5;
    END IF;
    RETURN link;
END $$;
