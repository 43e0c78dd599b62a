-- From a platform's login to a signed link. The API checks a token's signature, issuer, audience, times and nonce, and
-- the rest is decided here.

CREATE TYPE lti_message AS (
    type text, deployment text, context text, context_title text, context_label text, resource_link text, title text,
    person lti_person, custom jsonb, line_item_url text, roster_url text, deep_linking jsonb
);

CREATE FUNCTION lti_message_of(claims jsonb) RETURNS lti_message LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    spec constant text := 'https://purl.imsglobal.org/spec/';
    lti constant text := spec || 'lti/claim/';
    grading jsonb := claims -> (spec || 'lti-ags/claim/endpoint');
    message lti_message;
BEGIN
    message.type := CASE WHEN claims ->> (lti || 'version') = '1.3.0' THEN claims ->> (lti || 'message_type') END;
    message.deployment := lti_text(claims -> (lti || 'deployment_id'));
    message.context := lti_text(claims -> (lti || 'context') -> 'id');
    message.context_title := lti_text(claims -> (lti || 'context') -> 'title');
    message.context_label := lti_text(claims -> (lti || 'context') -> 'label');
    message.resource_link := lti_text(claims -> (lti || 'resource_link') -> 'id');
    message.title := lti_text(claims -> (lti || 'resource_link') -> 'title');
    message.person := lti_person_of(claims || jsonb_build_object(
        'user_id', claims -> 'sub', 'roles', claims -> (lti || 'roles'),
        'ext_user_username', claims -> (lti || 'ext') -> 'user_username',
        'lis_person_sourcedid', claims -> (lti || 'lis') -> 'person_sourcedid'));
    message.custom := claims -> (lti || 'custom');
    IF grading -> 'scope' ? (spec || 'lti-ags/scope/score') THEN
        message.line_item_url := nullif(grading ->> 'lineitem', '');
    END IF;
    message.roster_url := nullif(claims -> (spec || 'lti-nrps/claim/namesroleservice') ->> 'context_memberships_url', '');
    IF message.type = 'LtiDeepLinkingRequest' THEN
        message.deep_linking := claims -> (spec || 'lti-dl/claim/deep_linking_settings');
    END IF;
    RETURN message;
END $$;

-- A variable that the platform does not know arrives as its own name.
CREATE FUNCTION lti_custom(message lti_message, key text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN message.custom ->> key NOT LIKE '$%' THEN nullif(btrim(message.custom ->> key), '') END;

CREATE FUNCTION lti_due_date(message lti_message) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN date_trunc('second', substring(lti_custom(message, 'due_at')
                                          FROM '^\d{4}-\d\d-\d\dT[0-9:.]+(?:Z|[+-]\d\d:?\d\d)$')::timestamptz);
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;

-- A login stores nothing. Its state is signed together with the digest of the browser's cookie, and gives the nonce.
CREATE FUNCTION lti_state(platform integer, expiry bigint, salt text, browser text) RETURNS text LANGUAGE sql STABLE
RETURN concat_ws('.', platform, expiry, salt, link_signature('lti state', concat_ws('.', platform, expiry, salt, browser)));

CREATE FUNCTION lti_nonce(state text) RETURNS text LANGUAGE sql STABLE RETURN link_signature('lti nonce', state);

-- Without a client id, the issuer must have one registration.
CREATE FUNCTION api_lti_login(who caller, given_issuer text, given_client text, browser text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    fitting lti_platforms[] := ARRAY(SELECT p FROM lti_platforms p
                                     WHERE p.issuer = given_issuer AND p.client_id = coalesce(given_client, p.client_id));
    state text;
BEGIN
    IF cardinality(fitting) <> 1 THEN
        RETURN refusal('lti_platform');
    END IF;
    state := lti_state((fitting[1]).id, extract(epoch FROM now() + interval '10 min')::bigint, left(random_secret(), 24), browser);
    RETURN jsonb_build_object('auth_url', (fitting[1]).auth_url, 'client_id', (fitting[1]).client_id, 'state', state,
                              'nonce', lti_nonce(state));
END $$;

CREATE FUNCTION platform_of_state(state text, browser text) RETURNS lti_platforms LANGUAGE plpgsql AS $$
DECLARE
    parts text[] := regexp_match(state, '^([0-9]{1,9})\.([0-9]{1,11})\.([0-9a-f]+)\.');
    signed text := lti_state(parts[1]::integer, parts[2]::bigint, parts[3], browser);
    platform lti_platforms;
BEGIN
    SELECT * INTO platform FROM lti_platforms p
    WHERE p.id = parts[1]::integer AND to_timestamp(parts[2]::bigint) > now()
      AND sha256(convert_to(state, 'UTF8')) = sha256(convert_to(signed, 'UTF8'));
    IF NOT FOUND THEN
        PERFORM refuse('lti_state');
    END IF;
    RETURN platform;
END $$;

-- What the token that comes with this state must say, and the keys for it.
CREATE FUNCTION api_lti_expect(who caller, state text, browser text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    platform lti_platforms := platform_of_state(state, browser);
BEGIN
    RETURN (SELECT jsonb_build_object('platform', platform.id::text, 'issuer', platform.issuer, 'client_id', platform.client_id,
                                      'nonce', lti_nonce(state), 'jwks_url', platform.jwks_url, 'key_set', s.key_set,
                                      'is_fresh', s.fetched_at > now() - interval '10 min')
            FROM lti_key_sets s WHERE s.platform_id = platform.id);
END $$;

CREATE FUNCTION context_works(context lti_contexts) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM api_keys k WHERE k.id = context.key_id AND key_works(k));

-- A row of nulls until a teacher has connected the course, and again once its key is revoked.
CREATE FUNCTION context_of(platform integer, message lti_message) RETURNS lti_contexts LANGUAGE sql STABLE
RETURN (SELECT c FROM lti_contexts c
        WHERE (c.platform_id, c.deployment, c.context) = (platform, message.deployment, message.context) AND context_works(c));

-- A launch has the roster read if it is a day old, and a teacher's if it is ten minutes old.
CREATE FUNCTION context_refresh(context lti_contexts, message lti_message) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    patience interval := CASE WHEN (message.person).role = 'student' THEN '1 day' ELSE '10 min' END;
BEGIN
    IF message.roster_url IS NOT NULL AND context.roster_due_at IS NULL
       AND coalesce(context.roster_began_at < now() - patience, true) THEN
        UPDATE lti_contexts c SET roster_url = message.roster_url, roster_due_at = now() WHERE c.id = context.id;
        NOTIFY gradespool_errands;
    END IF;
END $$;

-- Notes which assignment an activity is for, and where its scores go.
CREATE FUNCTION activity_note(context lti_contexts, message lti_message, assignment assignments) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    before lti_activities := (SELECT v FROM lti_activities v
                              WHERE (v.context_id, v.resource_link) = (context.id, message.resource_link));
    -- Moodle names no column once an activity has several.
    url text := coalesce(message.line_item_url, before.line_item_url);
    activity integer;
BEGIN
    IF (before.assignment_id, before.line_item_url, before.title) IS NOT DISTINCT FROM (assignment.id, url, message.title) THEN
        RETURN;
    END IF;
    INSERT INTO lti_activities AS v (context_id, resource_link, title, assignment_id, line_item_url)
    VALUES (context.id, message.resource_link, message.title, assignment.id, url)
    ON CONFLICT (context_id, resource_link) DO UPDATE
    SET title = excluded.title, assignment_id = excluded.assignment_id, line_item_url = excluded.line_item_url,
        sends_final = v.sends_final AND v.assignment_id = excluded.assignment_id
    RETURNING v.id INTO activity;
    PERFORM audit('activity_linked', context.course_id, assignment.id, NULL, NULL,
                  jsonb_build_object('resource_link', message.resource_link, 'title', message.title, 'line_item', url));
    IF assignment.id <> before.assignment_id THEN
        DELETE FROM lti_due_dates d WHERE d.activity_id = activity;
    END IF;
    IF url <> before.line_item_url THEN
        PERFORM scores_send_again(activity);
    END IF;
END $$;

-- Several activities may lead to one assignment. The latest of their dates holds, whichever the student has opened last.
CREATE FUNCTION due_date_note(context lti_contexts, message lti_message, assignment assignments, student integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    given timestamptz := lti_due_date(message);
BEGIN
    IF given IS NULL THEN
        RETURN;
    END IF;
    INSERT INTO lti_due_dates (activity_id, student_id, due_at)
    SELECT v.id, student, given FROM lti_activities v WHERE (v.context_id, v.resource_link) = (context.id, message.resource_link)
    ON CONFLICT (student_id, activity_id) DO UPDATE SET due_at = excluded.due_at;
    PERFORM lti_extend(assignment, student, max(d.due_at))
    FROM lti_due_dates d JOIN lti_activities v ON v.id = d.activity_id
    WHERE d.student_id = student AND v.assignment_id = assignment.id;
END $$;

-- The one that the launch names in its own course, or else the one that a teacher has picked for the activity.
CREATE FUNCTION assignment_launched(context lti_contexts, message lti_message) RETURNS assignments LANGUAGE sql STABLE
RETURN (SELECT a FROM assignments a WHERE a.course_id = context.course_id
          AND (a.name = lti_custom(message, 'assignment')
               OR a.id = (SELECT v.assignment_id FROM lti_activities v
                          WHERE (v.context_id, v.resource_link) = (context.id, message.resource_link)))
        ORDER BY a.name = lti_custom(message, 'assignment') DESC LIMIT 1);

CREATE FUNCTION lti_staff_path(context lti_contexts, person students) RETURNS text LANGUAGE sql STABLE
RETURN link_path('staff', context.key_id, NULL, NULL, now() + interval '2 h', person.username, person.role);

CREATE FUNCTION lti_setup_path(ticket text) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('path', '/lti/setup?launch=' || ticket);

-- The page for a launch of a resource link. `ticket` is null unless the person may set things up.
CREATE FUNCTION lti_destination(context lti_contexts, message lti_message, person students, ticket text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_launched(context, message);
    is_graded boolean := num_nonnulls(message.line_item_url, lti_custom(message, 'assignment')) > 0;
    view text := CASE WHEN assignment.id IS NULL THEN ''
                      WHEN assignment.live_version_id IS NULL THEN '/platform'
                      WHEN NOT assignment.enabled AND person.role = 'staff' THEN '/settings?id=' || assignment.name
                      ELSE '/assignment?id=' || assignment.name END;
BEGIN
    IF assignment.id IS NOT NULL THEN
        PERFORM activity_note(context, message, assignment);
    ELSIF is_graded AND ticket IS NOT NULL THEN
        RETURN lti_setup_path(ticket);
    END IF;
    IF person.role <> 'student' THEN
        RETURN jsonb_build_object('path', lti_staff_path(context, person) || view);
    END IF;
    IF assignment.live_version_id IS NULL AND (assignment.id IS NOT NULL OR lti_custom(message, 'assignment') IS NOT NULL) THEN
        RETURN refusal('lti_unready');
    END IF;
    IF assignment.id IS NOT NULL THEN
        PERFORM due_date_note(context, message, assignment, person.id);
    END IF;
    RETURN jsonb_build_object('path', link_path(CASE WHEN assignment.id IS NULL THEN 'course' ELSE 'upload' END, context.key_id,
                                                assignment.name, person.username, now() + interval '12 h'));
END $$;

-- Where a launch that has been checked leads.
CREATE FUNCTION lti_enter(launch lti_launches, message lti_message, ticket text, client_address text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    context lti_contexts := context_of(launch.platform_id, message);
    person students;
BEGIN
    IF context.id IS NULL THEN
        RETURN CASE WHEN ticket IS NULL THEN refusal('lti_unready') ELSE lti_setup_path(ticket) END;
    END IF;
    PERFORM context_refresh(context, message);
    person := lti_meet(context, message.person);
    UPDATE lti_launches l SET student_id = person.id WHERE l.nonce = launch.nonce AND l.claims IS NOT NULL;
    PERFORM audit('launched', context.course_id, (assignment_launched(context, message)).id, NULL, person.username,
                  jsonb_strip_nulls(jsonb_build_object('type', message.type, 'role', person.role, 'address', client_address,
                                                       'subject', (message.person).subject, 'context', context.context)));
    IF person.role <> 'staff' THEN
        ticket := NULL;
    END IF;
    IF message.type = 'LtiDeepLinkingRequest' THEN
        RETURN CASE WHEN ticket IS NULL THEN refusal('lti_role') ELSE lti_setup_path(ticket) END;
    END IF;
    RETURN lti_destination(context, message, person, ticket);
END $$;

CREATE FUNCTION api_lti_launch(who caller, state text, browser text, claims jsonb, client_address text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    platform lti_platforms := platform_of_state(state, browser);
    message lti_message := lti_message_of(claims);
    ticket text := CASE WHEN (message.person).role = 'staff' THEN random_secret() END;
    launch lti_launches;
BEGIN
    PERFORM act_as('lti:' || platform.name);
    PERFORM require(coalesce(message.type IN ('LtiResourceLinkRequest', 'LtiDeepLinkingRequest'), false),
                    'The platform sent neither a resource link nor a deep linking request of LTI 1.3'),
            require(num_nulls(message.deployment, message.context, (message.person).subject) = 0,
                    'A launch must name its deployment, its course and its user'),
            require(message.type <> 'LtiResourceLinkRequest' OR message.resource_link IS NOT NULL,
                    'The launch names no resource link'),
            require(message.type <> 'LtiDeepLinkingRequest'
                    OR origin_of(message.deep_linking ->> 'deep_link_return_url') IS NOT NULL,
                    'The launch has no HTTPS address to return to');
    IF platform.deployments = '{}' THEN
        UPDATE lti_platforms p SET deployments = ARRAY[message.deployment] WHERE p.id = platform.id AND p.deployments = '{}';
    END IF;
    IF NOT EXISTS (SELECT FROM lti_platforms p WHERE p.id = platform.id AND message.deployment = ANY (p.deployments)) THEN
        RETURN refusal('lti_deployment') || jsonb_build_object('deployment', message.deployment);
    END IF;
    INSERT INTO lti_launches (nonce, platform_id, expires_at, ticket_sha256, claims)
    VALUES (lti_nonce(state), platform.id, now() + interval '1 h', sha256(convert_to(ticket, 'UTF8')),
            CASE WHEN ticket IS NOT NULL THEN claims END)
    ON CONFLICT DO NOTHING RETURNING * INTO launch;
    IF NOT FOUND THEN
        RETURN refusal('lti_state');
    END IF;
    IF (message.person).role IS NULL THEN
        RETURN refusal('lti_role');
    END IF;
    RETURN lti_enter(launch, message, ticket, client_address);
END $$;
