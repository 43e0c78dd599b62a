-- What a teacher does after a launch: connect the platform's course to one of ours, and pick an activity's assignment.

CREATE FUNCTION launch_of_ticket(ticket text) RETURNS lti_launches LANGUAGE plpgsql AS $$
DECLARE
    launch lti_launches;
BEGIN
    SELECT * INTO launch FROM lti_launches l WHERE l.ticket_sha256 = sha256(convert_to(ticket, 'UTF8')) AND l.expires_at > now();
    IF NOT FOUND THEN
        PERFORM refuse('lti_state');
    END IF;
    PERFORM act_as('lti:' || p.name) FROM lti_platforms p WHERE p.id = launch.platform_id;
    RETURN launch;
END $$;

-- The teacher of a launch into a course that is connected. The roster is read each time, as for a link.
CREATE FUNCTION teacher_of(context lti_contexts, message lti_message) RETURNS students LANGUAGE plpgsql AS $$
DECLARE
    teacher students;
BEGIN
    SELECT p.* INTO teacher FROM lti_members m JOIN students p ON p.id = m.student_id
    WHERE (m.context_id, m.subject) = (context.id, (message.person).subject) AND m.is_active AND p.role = 'staff';
    IF NOT FOUND THEN
        PERFORM refuse('lti_state');
    END IF;
    PERFORM set_config('gradespool.person', teacher.username, true);
    RETURN teacher;
END $$;

-- The courses whose assignments this person may copy: those that they teach. The history of a course's copies is a custom
-- parameter, which anybody can type, so it only says which to suggest.
CREATE FUNCTION courses_taught(platform integer, message lti_message)
RETURNS TABLE (id integer, name text, title text, is_original boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT k.id, k.name, min(c.title),
           coalesce(bool_or(c.context = ANY (string_to_array(lti_custom(message, 'history'), ','))), false)
    FROM lti_contexts c JOIN lti_members m ON m.context_id = c.id JOIN students p ON p.id = m.student_id
    JOIN courses k ON k.id = c.course_id
    WHERE c.platform_id = platform AND m.subject = (message.person).subject AND m.is_active AND p.role = 'staff'
      AND context_works(c)
    GROUP BY k.id;
END;

CREATE FUNCTION assignments_offered(course integer) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object(
                   'id', a.name, 'description', a.description, 'enabled', a.enabled, 'due_at', rfc3339(a.due_at),
                   'state', CASE WHEN a.live_version_id IS NOT NULL THEN 'ready' ELSE v.state END,
                   'log', CASE WHEN a.live_version_id IS NULL THEN v.log END) ORDER BY a.name), '[]')
        FROM assignments a, LATERAL (SELECT * FROM versions WHERE assignment_id = a.id ORDER BY number DESC LIMIT 1) v
        WHERE a.course_id = course);

-- The next step, with its choices.
CREATE FUNCTION api_lti_setup(who caller, ticket text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    launch lti_launches := launch_of_ticket(ticket);
    message lti_message := lti_message_of(launch.claims);
    context lti_contexts := context_of(launch.platform_id, message);
BEGIN
    IF context.id IS NOT NULL THEN
        RETURN jsonb_build_object('step', 'assignment', 'staff_path', lti_staff_path(context, teacher_of(context, message)),
                                  'assignments', assignments_offered(context.course_id));
    END IF;
    RETURN jsonb_build_object(
        'step', 'course', 'title', coalesce(message.context_title, message.context_label, 'this course'),
        'time_zone', coalesce(substring(lti_custom(message, 'time_zone') FROM '^(?!Etc/).*/.*'), 'UTC'),
        'is_copy', lti_custom(message, 'history') IS NOT NULL,
        'taught', (SELECT coalesce(jsonb_agg(to_jsonb(t) - 'id' ORDER BY t.is_original DESC, t.id DESC), '[]')
                   FROM courses_taught(launch.platform_id, message) t));
END $$;

-- Named after the platform's course, and never one that exists. The number keeps it from being one that an admin is about to name.
CREATE FUNCTION course_create(message lti_message, settings jsonb) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    label text := lower(coalesce(message.context_label, message.context_title, ''));
    stem text := coalesce(nullif(btrim(left(regexp_replace(label, '[^a-z0-9_]+', '-', 'g'), 40), '-'), ''), 'course');
    course courses;
BEGIN
    WHILE course.id IS NULL LOOP
        INSERT INTO courses (name) VALUES (stem || '-' || left(random_secret(), 4)) ON CONFLICT DO NOTHING RETURNING * INTO course;
    END LOOP;
    course := course_configured(course, settings);
    UPDATE courses c SET time_zone = course.time_zone, late_days = course.late_days WHERE c.id = course.id;
    RETURN course.id;
END $$;

-- Each assignment's live files and its rules, but no dates. They take no work until staff enable them.
CREATE FUNCTION assignments_copy(original integer, context lti_contexts) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    publisher caller;
    each record;
    copy assignments;
BEGIN
    publisher.course_id := context.course_id;
    publisher.key_id := context.key_id;
    FOR each IN SELECT a AS assignment, v.options, b.content
                FROM assignments a JOIN versions v ON v.id = a.live_version_id JOIN blobs b ON b.sha256 = v.bundle_sha256
                WHERE a.course_id = original ORDER BY a.id LOOP
        copy := each.assignment;
        PERFORM api_publish(publisher, copy.name, jsonb_build_object('options', each.options), each.content);
        SELECT a.id, false, NULL, NULL, NULL INTO copy.id, copy.enabled, copy.open_at, copy.due_at, copy.close_at
        FROM assignments a WHERE (a.course_id, a.name) = (context.course_id, copy.name);
        PERFORM settings_store(c, copy) FROM courses c WHERE c.id = context.course_id;
    END LOOP;
END $$;

CREATE FUNCTION context_create(launch lti_launches, message lti_message, course integer) RETURNS lti_contexts
LANGUAGE plpgsql AS $$
DECLARE
    key_name text := (SELECT concat_ws('.', 'lti', p.name, c.name, left(random_secret(), 8)) FROM lti_platforms p, courses c
                      WHERE p.id = launch.platform_id AND c.id = course);
    context lti_contexts;
BEGIN
    PERFORM key_create(key_name, 'staff', c.name) FROM courses c WHERE c.id = course;
    -- What is left of a connection whose key was revoked. Its people are kept if it led to the same course.
    DELETE FROM lti_contexts c
    WHERE (c.platform_id, c.deployment, c.context) = (launch.platform_id, message.deployment, message.context)
      AND c.course_id <> course;
    INSERT INTO lti_contexts (platform_id, deployment, context, title, course_id, key_id)
    VALUES (launch.platform_id, message.deployment, message.context, message.context_title, course, (key_named(key_name)).id)
    ON CONFLICT ON CONSTRAINT lti_contexts_platform_id_deployment_context_key DO UPDATE SET key_id = excluded.key_id
    RETURNING * INTO context;
    RETURN context;
END $$;

-- `choice` is `new`, `copy` or `link`. The other course is that of the caller's staff key, or for a copy may be one `taught`.
CREATE FUNCTION api_lti_connect(who caller, ticket text, choice text, taught text, zone text, client_address text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    launch lti_launches := launch_of_ticket(ticket);
    message lti_message := lti_message_of(launch.claims);
    other courses;
    context lti_contexts;
BEGIN
    PERFORM commit_durably(), pg_advisory_xact_lock(hashtextextended('gradespool lti connect', launch.platform_id));
    -- A second click, or another teacher.
    IF (context_of(launch.platform_id, message)).id IS NOT NULL THEN
        RETURN lti_enter(launch, message, ticket, client_address);
    END IF;
    IF who.role = 'staff' THEN
        SELECT * INTO other FROM courses c WHERE c.id = who.course_id;
    ELSIF choice = 'copy' THEN
        SELECT c.* INTO other FROM courses_taught(launch.platform_id, message) t JOIN courses c USING (id) WHERE t.name = taught;
    END IF;
    PERFORM require(coalesce(choice IN ('new', 'copy', 'link'), false), 'Choose a new course, a copy or a link');
    IF choice <> 'new' AND other.id IS NULL THEN
        RETURN refusal('lti_proof');
    END IF;

    context := context_create(launch, message, CASE choice
        WHEN 'link' THEN other.id
        WHEN 'copy' THEN course_create(message, to_jsonb(other))
        ELSE course_create(message, jsonb_build_object('time_zone', btrim(zone))) END);
    IF choice = 'copy' THEN
        UPDATE courses c SET copied_from = other.id WHERE c.id = context.course_id;
        PERFORM assignments_copy(other.id, context);
    END IF;
    PERFORM audit('course_connected', context.course_id, NULL, NULL, (lti_meet(context, message.person)).username,
                  jsonb_strip_nulls(jsonb_build_object('context', context.context, 'choice', choice, 'other', other.name,
                                                       'proof', who.key_name)));
    RETURN lti_enter(launch, message, ticket, client_address);
END $$;

-- It has no `url`, with which Moodle would look for the tool anew.
CREATE FUNCTION content_item(assignment assignments) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object(
    'type', 'ltiResourceLink', 'title', coalesce(nullif(left(assignment.description, 100), ''), assignment.name),
    'custom', jsonb_build_object('assignment', assignment.name, 'due_at', '$Canvas.assignment.dueAt.iso8601'),
    'lineItem', jsonb_build_object('scoreMaximum', 100, 'resourceId', assignment.name),
    'submission', CASE WHEN assignment.due_at IS NOT NULL THEN jsonb_build_object('endDateTime', rfc3339(assignment.due_at)) END));

-- For a deep link, the answer has the `claims` that the API is to sign with `key`. Otherwise the choice is kept here.
CREATE FUNCTION api_lti_pick(who caller, ticket text, assignment_name text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    spec constant text := 'https://purl.imsglobal.org/spec/';
    launch lti_launches := launch_of_ticket(ticket);
    message lti_message := lti_message_of(launch.claims);
    context lti_contexts := context_of(launch.platform_id, message);
    teacher students := teacher_of(context, message);
    assignment assignments := (SELECT a FROM assignments a WHERE (a.course_id, a.name) = (context.course_id, assignment_name));
BEGIN
    IF assignment.id IS NULL THEN
        RETURN refusal('no_such_assignment');
    END IF;
    IF message.deep_linking IS NULL THEN
        PERFORM activity_note(context, message, assignment);
        RETURN lti_destination(context, message, teacher, ticket);
    END IF;
    RETURN (SELECT jsonb_build_object(
        'return_url', message.deep_linking -> 'deep_link_return_url', 'key', lti_signing_key(),
        'claims', jsonb_strip_nulls(jsonb_build_object(
            'iss', p.client_id, 'aud', p.issuer, 'nonce', random_secret(),
            spec || 'lti/claim/message_type', 'LtiDeepLinkingResponse', spec || 'lti/claim/version', '1.3.0',
            spec || 'lti/claim/deployment_id', message.deployment, spec || 'lti-dl/claim/data', message.deep_linking -> 'data',
            spec || 'lti-dl/claim/content_items', jsonb_build_array(content_item(assignment)))))
            FROM lti_platforms p WHERE p.id = launch.platform_id);
END $$;
