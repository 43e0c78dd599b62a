-- Who is asking. Every function of the API takes a `caller`, and this is the one place that makes one.

-- A link's `page` is its scope:
--
--     report     one job, as its student sees it          overview   one assignment, for staff to read
--     upload     one student and one assignment           staff      the course, for staff or an assistant
--     course     one student and all assignments
CREATE TYPE caller AS (
    role text,           -- nobody, monitor, student, assistant or staff
    course_id integer,
    key_id integer,      -- the key that was shown, or that made the link. A dead key is named too, as nobody
    key_name text,
    username text,       -- the student for whom the call is made, if any
    student_id integer,  -- their row, once they have one
    page text,           -- null for a key
    subject text,        -- what a link is held to: an assignment's name, a report's job, or null for the course
    person text          -- the assistant or the member of staff who is acting, if they are named
);

CREATE FUNCTION role_rank(role text) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN array_position('{nobody,monitor,student,assistant,staff}'::text[], role);

-- Each role may do what those before it may, but that an assistant is no `sender`: they do nothing in a student's name.
CREATE FUNCTION has_role(role text, needed text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN CASE WHEN needed = 'sender' THEN role IN ('student', 'staff') ELSE role_rank(role) >= role_rank(needed) END;

-- The roster can lower a person's role, and never raise it. It is read on every call, so a change holds at once.
CREATE FUNCTION role_of_person(who caller) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    listed text := listed_role(who.course_id, who.person);
BEGIN
    -- Whoever has the key could as well give no name, so only a link is refused.
    IF listed = 'student' AND who.page IS NOT NULL THEN
        RETURN 'nobody';
    END IF;
    RETURN CASE WHEN listed = 'assistant' THEN listed ELSE who.role END;
END $$;

-- `credentials` has either `key_sha256` in hex, with any `username` and `person`; or a link's `page` and `token`.
CREATE FUNCTION caller_of(credentials jsonb) RETURNS caller LANGUAGE plpgsql STABLE AS $$
DECLARE
    who caller;
    key api_keys;
    link link;
BEGIN
    who.page := credentials ->> 'page';
    IF who.page IS NULL THEN
        SELECT * INTO key FROM api_keys k WHERE k.secret_sha256 = decode(credentials ->> 'key_sha256', 'hex');
        -- A name that comes with no key that works is nobody's word, and is never stored.
        who.username := CASE WHEN key_works(key) THEN credentials ->> 'username' END;
    ELSE
        link := link_read(who.page, credentials ->> 'token');
        SELECT * INTO key FROM api_keys k WHERE k.id = link.key_id;
        who.username := link.username;
        who.subject := link.subject;
    END IF;

    who.role := CASE WHEN NOT key_works(key) THEN 'nobody'
                     WHEN key.role = 'client' THEN 'student'
                     -- A link for a student gives no more than the student has, whoever made it.
                     WHEN key.role <> 'monitor' AND link.username IS NOT NULL THEN 'student'
                     WHEN key.role = 'staff' AND link.role = 'assistant' THEN 'assistant'
                     ELSE key.role END;
    who.course_id := key.course_id;
    who.key_id := key.id;
    who.key_name := key.name;
    IF has_role(who.role, 'assistant') THEN
        who.person := CASE WHEN who.page IS NULL THEN credentials ->> 'person' ELSE link.person END;
    END IF;
    IF who.person IS NOT NULL THEN
        who.role := role_of_person(who);
    END IF;
    IF who.username IS NOT NULL THEN
        who.student_id := student_find(who.course_id, who.username);
    END IF;
    IF who.username IS NOT NULL AND who.student_id IS NULL THEN
        who.username := stored_name(who.course_id, who.username);
        who.student_id := student_find(who.course_id, who.username);
    END IF;
    RETURN who;
END $$;

-- The refusal for credentials that do not reach.
CREATE FUNCTION denial(who caller) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN who.page IS NULL THEN 'key' ELSE 'link' END;

-- For the entry points. Ends the call unless the caller has that role, and a key or a link to one of those pages.
CREATE FUNCTION caller_admit(credentials jsonb, least_role text, pages text[]) RETURNS caller LANGUAGE plpgsql AS $$
DECLARE
    who caller := caller_of(credentials);
    has_scope boolean := who.page IS NULL OR who.page = ANY (pages);
BEGIN
    IF (has_role(who.role, least_role) AND has_scope) IS NOT TRUE THEN
        PERFORM refuse(denial(who));
    END IF;
    PERFORM act_as('key:' || who.key_name), set_config('gradespool.person', coalesce(who.person, ''), true);
    RETURN who;
END $$;

-- A link with a subject reaches no other assignment. One to a report reaches none, but only its own job.
CREATE FUNCTION is_in_scope(who caller, assignment_name text, job text DEFAULT NULL) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN who.subject IS NULL OR who.subject IS NOT DISTINCT FROM CASE WHEN who.page = 'report' THEN job ELSE assignment_name END;

-- Staff who name a student see what that student sees.
CREATE FUNCTION sees_everything(who caller) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN who.role IN ('assistant', 'staff') AND who.username IS NULL;

-- A row of nulls unless the assignment is published, and within the caller's reach.
CREATE FUNCTION assignment_for(who caller, assignment_name text) RETURNS assignments LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT a FROM assignments a
            WHERE a.course_id = who.course_id AND a.name = assignment_name AND a.live_version_id IS NOT NULL
              AND is_in_scope(who, assignment_name));
END $$;

CREATE FUNCTION assignment_required(who caller, assignment_name text) RETURNS assignments LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_for(who, assignment_name);
BEGIN
    IF assignment.id IS NULL THEN
        PERFORM refuse('no_such_assignment');
    END IF;
    RETURN assignment;
END $$;

-- It shows what the student may see, whoever asked for it. Within an hour, it stays the same.
CREATE FUNCTION link_to_report(who caller, job text, username text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    expiry timestamptz := date_trunc('hour', now()) + interval '7 days';
BEGIN
    -- Or a link could make one that outlives it.
    IF who.page IS NOT NULL THEN
        RETURN '{}';
    END IF;
    RETURN jsonb_build_object('report_url', link_path('report', who.key_id, job, username, expiry));
END $$;

CREATE FUNCTION api_authenticate(who caller) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    IF who.role = 'nobody' OR (who.role = 'monitor' AND who.page IS NOT NULL) THEN
        RETURN refusal(denial(who));
    END IF;
    IF who.page IS NULL THEN
        PERFORM key_note_use(who.key_id);
        RETURN jsonb_build_object('role', who.role, 'key_name', who.key_name);
    END IF;
    RETURN (SELECT jsonb_build_object('role', who.role, 'username', who.username, 'subject', who.subject, 'page', who.page,
                                      'person', who.person, 'course', c.name, 'time_zone', c.time_zone,
                                      'has_platform', EXISTS (SELECT FROM lti_contexts x WHERE x.course_id = c.id))
            FROM courses c WHERE c.id = who.course_id);
END $$;
