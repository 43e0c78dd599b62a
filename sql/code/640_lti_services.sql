-- Access to a platform's services, and its roster. A token takes a signed assertion. Couriers share their login with the
-- workers, who must not have our key, so they ask the API to sign one.

CREATE FUNCTION lti_scope(service text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN 'https://purl.imsglobal.org/spec/'
       || CASE service WHEN 'scores' THEN 'lti-ags/scope/score' ELSE 'lti-nrps/scope/contextmembership.readonly' END;

-- The API calls this when it starts, and when it is notified.
CREATE FUNCTION api_lti_unsigned(who caller, own_url text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    wanted jsonb;
BEGIN
    UPDATE lti_site s SET public_url = own_url WHERE s.public_url IS DISTINCT FROM own_url;
    SELECT jsonb_agg(jsonb_build_object('platform', p.id::text, 'service', s.name,
                                        'claims', jsonb_build_object('iss', p.client_id, 'sub', p.client_id, 'aud', p.audience)))
    INTO wanted FROM lti_services s JOIN lti_platforms p ON p.id = s.platform_id WHERE s.wants_assertion;
    RETURN jsonb_build_object('wanted', wanted, 'key', CASE WHEN wanted IS NOT NULL THEN lti_signing_key() END);
END $$;

CREATE FUNCTION api_lti_signed(who caller, platform integer, service text, signed text) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    UPDATE lti_services s SET assertion = signed, signed_at = now(), wants_assertion = false
    WHERE (s.platform_id, s.name) = (platform, service) AND s.wants_assertion;
    NOTIFY gradespool_errands;
    RETURN '{}';
END $$;

CREATE FUNCTION service_store(service lti_services) RETURNS void LANGUAGE sql AS $$
    UPDATE lti_services s
    SET (wants_assertion, assertion, token, token_expires_at, failures, paused_until, trouble)
      = (service.wants_assertion, service.assertion, service.token, service.token_expires_at, service.failures,
         service.paused_until, service.trouble)
    WHERE (s.platform_id, s.name) = (service.platform_id, service.name) AND s IS DISTINCT FROM service
$$;

-- The request for a token, if there is an assertion for it. One is used only once.
CREATE FUNCTION token_errands(service lti_services) RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
BEGIN
    service.wants_assertion := service.assertion IS NULL OR service.signed_at < now() - interval '1 min';
    IF service.wants_assertion THEN
        NOTIFY gradespool_signer;
    ELSE
        service.paused_until := now() + errand_lease();
        RETURN QUERY SELECT jsonb_build_object(
            'ticket', jsonb_build_object('kind', 'token', 'platform', p.id, 'service', service.name),
            'url', p.token_url, 'headers', ARRAY['Accept: application/json'], 'most', 65536,
            'body', 'grant_type=client_credentials'
                    || '&client_assertion_type=urn%3Aietf%3Aparams%3Aoauth%3Aclient-assertion-type%3Ajwt-bearer'
                    || '&scope=' || replace(replace(lti_scope(service.name), ':', '%3A'), '/', '%2F')
                    || '&client_assertion=' || service.assertion)
        FROM lti_platforms p WHERE p.id = service.platform_id;
    END IF;
    service.assertion := NULL;
    PERFORM service_store(service);
END $$;

-- Null unless the reply is whole, and is JSON.
CREATE FUNCTION reply_json(outcome jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE WHEN NOT outcome ? 'is_cut' THEN ltrim(outcome ->> 'body', U&'\FEFF')::jsonb END;
EXCEPTION WHEN data_exception OR program_limit_exceeded THEN
    RETURN NULL;
END $$;

-- For staff to read. Null if it succeeded.
CREATE FUNCTION failure_in_words(outcome jsonb) RETURNS text LANGUAGE sql STABLE
RETURN failure_of(outcome) || coalesce(': ' || nullif(left(btrim(regexp_replace(
    outcome ->> 'body', '(<[^>]*>|[\s\x01-\x1f\x7f-\x9f])+', ' ', 'g')), 200), ''), '');

-- Whether it is the platform that fails, and not one request. Canvas limits rates with a 403.
CREATE FUNCTION is_outage(outcome jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN outcome ? 'failure' OR outcome ->> 'status' IN ('429', '502', '503', '504')
       OR (outcome ->> 'status' = '403' AND outcome ->> 'body' ILIKE '%rate limit%');

-- Pauses double up to five minutes, or are what the platform asks, up to an hour. Requests that fail together count once.
CREATE FUNCTION service_paused(service lti_services, outcome jsonb, trouble text) RETURNS lti_services
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF service.paused_until <= now() THEN
        service.failures := least(service.failures + 1, 10);
    END IF;
    service.paused_until := greatest(service.paused_until, now() + interval '1 s' * greatest(
        least(2 ^ (service.failures - 1), 300), least(coalesce((outcome -> 'retry_after')::numeric, 0), 3600)));
    service.trouble := trouble;
    RETURN service;
END $$;

CREATE FUNCTION token_end(service lti_services, outcome jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    reply jsonb := CASE WHEN failure_of(outcome) IS NULL THEN reply_json(outcome) END;
    seconds integer := coalesce(substring(reply ->> 'expires_in' FROM '^[0-9]{1,6}'), '3600');
BEGIN
    -- It goes into a header.
    service.token := substring(reply ->> 'access_token' FROM '^[!-~]+$');
    service.token_expires_at := now() + greatest(seconds * 0.9, 5) * interval '1 s';
    service.paused_until := now();
    IF service.token IS NULL THEN
        service := service_paused(service, outcome,
                                  'The platform gave no access token. ' || coalesce(failure_in_words(outcome), ''));
    ELSE
        service.trouble := NULL;
    END IF;
    PERFORM service_store(service);
END $$;

-- What the outcome of a request says about the service as a whole.
CREATE FUNCTION service_note(service lti_services, ticket jsonb, outcome jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF is_outage(outcome) THEN
        service := service_paused(service, outcome, failure_in_words(outcome));
    ELSIF outcome ->> 'status' = '401' AND (ticket ->> 'token_expires_at')::timestamptz = service.token_expires_at THEN
        service.token := NULL;
    ELSIF service.paused_until <= now() THEN
        service.failures := 0;
        service.trouble := NULL;
    END IF;
    PERFORM service_store(service);
END $$;

-- An errand with the service's token. If the address is not the platform's, it has a `refusal` instead, and goes nowhere.
CREATE FUNCTION service_errand(service lti_services, ticket jsonb, url text, header text, most integer) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (SELECT jsonb_build_object('ticket', ticket || jsonb_build_object('platform', p.id, 'service', service.name,
                                                                         'token_expires_at', service.token_expires_at))
               || CASE WHEN origin_of(url) = ANY (p.origins)
                       THEN jsonb_build_object('url', url, 'most', most,
                                               'headers', ARRAY['Authorization: Bearer ' || service.token, header])
                       ELSE jsonb_build_object('refusal', format(
                                '%s is not an address of the platform %s. An admin can add it with lti_platform_allow.',
                                coalesce(origin_of(url), left(url, 100)), p.name)) END
        FROM lti_platforms p WHERE p.id = service.platform_id);

CREATE VIEW rosters_due AS SELECT c.* FROM lti_contexts c WHERE c.roster_due_at <= now() AND context_works(c);

-- One page of one roster.
CREATE FUNCTION roster_errands(service lti_services) RETURNS SETOF jsonb LANGUAGE sql AS $$
    UPDATE lti_contexts c
    SET roster_due_at = now() + errand_lease(),
        roster_began_at = CASE WHEN c.roster_pages = 0 THEN now() ELSE c.roster_began_at END
    WHERE c.id = (SELECT d.id FROM rosters_due d WHERE d.platform_id = service.platform_id ORDER BY d.roster_due_at LIMIT 1)
    RETURNING service_errand(service, jsonb_build_object('kind', 'roster', 'context', c.id, 'until', c.roster_due_at),
                             coalesce(c.roster_page_url, c.roster_url),
                             'Accept: application/vnd.ims.lti-nrps.v2.membershipcontainer+json', 16 << 20)
$$;

-- A reading that fails drops nobody. It starts anew after an outage or with a new token, and otherwise with a later launch.
CREATE FUNCTION roster_end(ticket jsonb, outcome jsonb, failure text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    members jsonb := reply_json(outcome) -> 'members';
    next_url text := substring(outcome ->> 'link' FROM '(?i)<([^>]*)>[^<]*;\s*rel="?next\M');
    context lti_contexts;
BEGIN
    SELECT * INTO context FROM lti_contexts c
    WHERE c.id = (ticket -> 'context')::integer AND c.roster_due_at = (ticket ->> 'until')::timestamptz FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    failure := coalesce(failure, CASE
        WHEN jsonb_typeof(members) IS DISTINCT FROM 'array' THEN 'The reply is no roster, or is over 16 MiB'
        WHEN members = '[]' AND context.roster_pages = 0 THEN 'The roster is empty'
        WHEN context.roster_pages >= 1000 THEN 'The roster has over 1,000 pages' END);
    IF failure IS NOT NULL THEN
        UPDATE lti_contexts c
        SET roster_error = failure, roster_page_url = NULL, roster_pages = 0,
            roster_due_at = CASE WHEN is_outage(outcome) THEN now()
                                 WHEN outcome ->> 'status' = '401' AND c.roster_error IS DISTINCT FROM failure THEN now() END
        WHERE c.id = context.id;
        RETURN;
    END IF;

    PERFORM lti_meet(context, person, by_roster => true)
    FROM jsonb_array_elements(members) member, lti_person_of(member) person
    WHERE person.subject IS NOT NULL AND person.role IS NOT NULL AND coalesce(member ->> 'status', 'Active') = 'Active';
    IF next_url IS NOT NULL THEN
        UPDATE lti_contexts c SET roster_page_url = next_url, roster_pages = c.roster_pages + 1, roster_due_at = now()
        WHERE c.id = context.id;
        RETURN;
    END IF;
    PERFORM lti_roster_settle(context);
    UPDATE lti_contexts c
    SET roster_page_url = NULL, roster_pages = 0, roster_due_at = NULL, roster_read_at = now(), roster_error = NULL
    WHERE c.id = context.id;
END $$;
