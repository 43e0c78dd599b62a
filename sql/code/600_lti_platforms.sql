-- The LTI platforms that an admin has registered, their keys, and ours.

SELECT audit_table('lti_platforms', 'platform_added', 'platform_changed', 'platform_removed');

-- Null unless the address is HTTPS, or HTTP to this machine, and so plain that every parser finds the same host in it.
CREATE FUNCTION origin_of(url text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN url ~ '^[!-~]+$' AND length(url) <= 2000 THEN regexp_replace(lower(substring(
    url FROM '^((?:https://[A-Za-z0-9.-]+|http://(?:localhost|127\.0\.0\.1))(?::[0-9]{1,5})?)(?:[/?]|$)')),
    '^(https:.*):443$', '\1') END;

CREATE FUNCTION origin_required(url text, what text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require(origin_of(url) IS NOT NULL, what || ' must be an address that starts with https://');
    RETURN origin_of(url);
END $$;

-- A platform's short text, fit to be stored and shown. Null for anything else.
CREATE FUNCTION lti_text(value jsonb) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN jsonb_typeof(value) IN ('string', 'number') AND length(value #>> '{}') <= 255
                 AND value #>> '{}' ~ '\S' AND value #>> '{}' !~ '[\x01-\x1f\x7f-\x9f]' THEN value #>> '{}' END;

CREATE FUNCTION platform_named(name text) RETURNS lti_platforms LANGUAGE plpgsql AS $$
DECLARE
    platform lti_platforms;
BEGIN
    SELECT * INTO platform FROM lti_platforms p WHERE p.name = platform_named.name FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'there is no platform named %', name;
    END IF;
    RETURN platform;
END $$;

-- Lets in one more deployment, or lets scores and requests for rosters go to one more server.
CREATE FUNCTION lti_platform_allow(name text, deployment text DEFAULT NULL, address text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    platform lti_platforms := platform_named(name);
BEGIN
    IF deployment IS NOT NULL AND deployment <> ALL (platform.deployments) THEN
        platform.deployments := platform.deployments || deployment;
    END IF;
    IF address IS NOT NULL AND origin_required(address, 'address') <> ALL (platform.origins) THEN
        platform.origins := platform.origins || origin_of(address);
    END IF;
    UPDATE lti_platforms p SET deployments = platform.deployments, origins = platform.origins WHERE p.id = platform.id;
END $$;

CREATE FUNCTION lti_platform_add(name text, issuer text, client_id text, auth_url text, token_url text, jwks_url text,
                                 deployment text DEFAULT NULL, address text DEFAULT NULL, audience text DEFAULT NULL)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    origins text[] := ARRAY[origin_required(auth_url, 'auth_url'), origin_required(token_url, 'token_url'),
                            origin_required(jwks_url, 'jwks_url')];
    added integer;
BEGIN
    INSERT INTO lti_platforms (name, issuer, client_id, auth_url, token_url, jwks_url, audience, origins, deployments)
    VALUES (name, issuer, client_id, auth_url, token_url, jwks_url, coalesce(audience, token_url),
            ARRAY(SELECT DISTINCT unnest(origins) ORDER BY 1), '{}')
    ON CONFLICT DO NOTHING RETURNING id INTO added;
    PERFORM require(added IS NOT NULL, 'There is a platform with this name already, or with this issuer and client id');
    INSERT INTO lti_key_sets (platform_id) VALUES (added);
    INSERT INTO lti_services (platform_id, name) VALUES (added, 'scores'), (added, 'roster');
    PERFORM lti_platform_allow(name, deployment, address);
END $$;

-- Its courses stay, with their students and grades. The links that it opened end.
CREATE FUNCTION lti_platform_remove(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    platform lti_platforms := platform_named(name);
BEGIN
    UPDATE api_keys k SET revoked_at = now() FROM lti_contexts c
    WHERE c.platform_id = platform.id AND k.id = c.key_id AND k.revoked_at IS NULL;
    DELETE FROM lti_platforms p WHERE p.id = platform.id;
END $$;

CREATE VIEW platforms AS
SELECT p.name, p.issuer, p.client_id, p.auth_url, p.token_url, p.jwks_url, p.audience, p.origins, p.deployments
FROM lti_platforms p;

-- A new invitation for a name ends the last one.
CREATE FUNCTION lti_invite(name text) RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    secret text := random_secret();
    base text := (SELECT rtrim(s.public_url, '/') FROM lti_site s);
BEGIN
    IF EXISTS (SELECT FROM lti_platforms p WHERE p.name = lti_invite.name) THEN
        RAISE EXCEPTION 'there is a platform named % already', name;
    END IF;
    DELETE FROM lti_invitations i WHERE i.name = lti_invite.name;
    INSERT INTO lti_invitations VALUES (name, sha256(convert_to(secret, 'UTF8')), now() + interval '7 days');
    PERFORM audit('platform_invited', NULL, NULL, NULL, NULL, jsonb_build_object('name', name));
    IF base IS NULL THEN
        RAISE NOTICE 'Put the service''s address before this, or set public_url in api.yaml.';
    END IF;
    RETURN concat(base, '/lti/register?invitation=', secret);
END $$;

CREATE FUNCTION invited_name(secret text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    invited text;
BEGIN
    SELECT i.name INTO invited FROM lti_invitations i
    WHERE i.secret_sha256 = sha256(convert_to(secret, 'UTF8')) AND i.expires_at > now() FOR UPDATE;
    IF invited IS NULL THEN
        PERFORM refuse('lti_invitation');
    END IF;
    RETURN invited;
END $$;

-- Hosted Canvas has one issuer for all institutions, and each serves the configuration from its own domain.
CREATE FUNCTION may_speak_for(configuration_url text, issuer text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(origin_of(configuration_url) = origin_of(issuer)
                OR issuer ~ '^https://canvas(\.beta|\.test)?\.instructure\.com$', false);

-- Called before each request of a registration: first with the address of the OpenID `configuration` alone, and then with
-- that too. The last call has the platform's `reply` as well, and spends the invitation.
CREATE FUNCTION api_lti_register(who caller, invitation text, configuration_url text, configuration jsonb, reply jsonb)
RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    invited text := invited_name(invitation);
    issuer text := lti_text(configuration -> 'issuer');
    field text;
BEGIN
    PERFORM require(configuration_url IS NOT NULL, 'Paste this address into the platform, which then opens it'),
            origin_required(configuration_url, 'openid_configuration');
    IF configuration IS NULL THEN
        RETURN '{}';
    END IF;
    PERFORM require(may_speak_for(configuration_url, issuer), 'The platform''s configuration names another site as its issuer');
    FOREACH field IN ARRAY '{registration_endpoint,authorization_endpoint,token_endpoint,jwks_uri}'::text[] LOOP
        PERFORM origin_required(configuration ->> field, 'The platform''s ' || field);
    END LOOP;
    IF reply IS NULL THEN
        RETURN '{}';
    END IF;
    PERFORM require(lti_text(reply -> 'client_id') IS NOT NULL, 'The platform gave no client_id');
    PERFORM commit_durably(), act_as('lti:' || invited);
    DELETE FROM lti_invitations i WHERE i.name = invited;
    PERFORM lti_platform_add(
        invited, issuer, reply ->> 'client_id', configuration ->> 'authorization_endpoint', configuration ->> 'token_endpoint',
        configuration ->> 'jwks_uri', address => configuration_url,
        deployment => lti_text(reply #> '{https://purl.imsglobal.org/spec/lti-tool-configuration,deployment_id}'));
    PERFORM lti_platform_allow(invited, address => configuration ->> 'registration_endpoint');
    RETURN jsonb_build_object('name', invited);
END $$;

-- Anybody can send a token that no known key has signed, so a platform is asked for its keys once a second at most,
-- after a burst of 30.
CREATE FUNCTION api_lti_may_fetch_keys(who caller, platform integer) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    UPDATE lti_key_sets s SET whole_at = greatest(s.whole_at, now()) + interval '1 s'
    WHERE s.platform_id = platform AND s.whole_at < now() + interval '30 s';
    RETURN jsonb_build_object('may_fetch', FOUND);
END $$;

CREATE FUNCTION api_lti_keep_keys(who caller, platform integer, fetched jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    UPDATE lti_key_sets s SET key_set = fetched, fetched_at = now() WHERE s.platform_id = platform;
    RETURN '{}';
END $$;

-- The old key goes on signing for half of the overlap, while platforms learn of the new one, and is published for all of it.
-- SQL cannot make an RSA key, so the API does when it next finds none.
CREATE FUNCTION lti_key_rotate(overlap interval DEFAULT '2 days') RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE lti_keys k SET signs_until = least(k.signs_until, now() + coalesce(overlap, '0') / 2),
                          published_until = least(k.published_until, now() + coalesce(overlap, '0'));
    PERFORM audit('lti_key_rotated', NULL, NULL, NULL, NULL, jsonb_build_object('overlap', overlap));
END $$;

CREATE FUNCTION lti_signing_key() RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT k.jwk FROM lti_keys k WHERE coalesce(k.signs_until > now(), true) ORDER BY k.id LIMIT 1);

-- Our public keys. If the answer `lacks_key`, call again with a new private one.
CREATE FUNCTION api_lti_keys(who caller, offered jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    IF offered IS NOT NULL THEN
        PERFORM commit_durably();
        INSERT INTO lti_keys (jwk) VALUES (offered) ON CONFLICT DO NOTHING;
        IF FOUND THEN
            PERFORM audit('lti_key_created', NULL, NULL, NULL, NULL, jsonb_build_object('kid', offered -> 'kid'));
        END IF;
    END IF;
    RETURN (SELECT jsonb_build_object(
                'lacks_key', count(*) FILTER (WHERE k.published_until IS NULL) = 0,
                'keys', jsonb_agg(jsonb_build_object('kty', 'RSA', 'alg', 'RS256', 'use', 'sig', 'kid', k.jwk -> 'kid',
                                                     'n', k.jwk -> 'n', 'e', k.jwk -> 'e') ORDER BY k.id))
            FROM lti_keys k WHERE coalesce(k.published_until > now(), true));
END $$;

CREATE FUNCTION lti_prune() RETURNS void LANGUAGE sql AS $$
    DELETE FROM lti_keys k WHERE k.published_until < now();
    DELETE FROM lti_invitations i WHERE i.expires_at < now();
    DELETE FROM lti_launches l WHERE l.expires_at < now();
$$;
