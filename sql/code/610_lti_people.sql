-- Who a platform's person is in a course. Launches and rosters both come here. Nothing is taken from a custom parameter,
-- which a teacher can type.

CREATE TYPE lti_person AS (subject text, role text, username text, name text, email text, sis_id text);

-- By roles in the course alone: an instructor of the institution may be a student here. Null for an observer or a designer.
-- Canvas gives its assistants the role of instructor too, and Open edX calls a student who helps in the forum an assistant.
CREATE FUNCTION lti_role(roles jsonb) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    membership constant text := 'http://purl.imsglobal.org/vocab/lis/v2/membership';
    -- Moodle's roster has the short names.
    teaches boolean := roles ?| ARRAY[membership || '#Instructor', membership || '#Administrator', 'Instructor'];
    learns boolean := roles ?| ARRAY[membership || '#Learner', 'Learner'];
    assists boolean := roles ? (membership || '/Instructor#TeachingAssistant');
BEGIN
    RETURN CASE WHEN learns AND NOT teaches THEN 'student' WHEN assists THEN 'assistant' WHEN teaches THEN 'staff' END;
END $$;

-- From a member of a roster, or from a launch's claims under the same names.
CREATE FUNCTION lti_person_of(member jsonb) RETURNS lti_person LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    person lti_person;
BEGIN
    person.subject := lti_text(member -> 'user_id');
    person.role := lti_role(member -> 'roles');
    person.username := lti_text(member -> 'ext_user_username');
    person.name := coalesce(lti_text(member -> 'name'),
                            nullif(concat_ws(' ', lti_text(member -> 'given_name'), lti_text(member -> 'family_name')), ''));
    person.email := lti_text(member -> 'email');
    person.sis_id := lti_text(member -> 'lis_person_sourcedid');
    RETURN person;
END $$;

-- Somebody whom the course knew before, and who is no other subject yet. Only what the person cannot choose for themselves
-- will do: Moodle's username; or else an email address, which platforms confirm, or Canvas's SIS id. Moodle lets its users
-- edit their ID number.
CREATE FUNCTION lti_match(context lti_contexts, person lti_person) RETURNS integer LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_canvas boolean := (SELECT p.token_url LIKE '%/login/oauth2/token' FROM lti_platforms p WHERE p.id = context.platform_id);
    alike integer[];
BEGIN
    IF person.username IS NOT NULL THEN
        alike := ARRAY[student_find(context.course_id, stored_name(context.course_id, person.username))];
    ELSE
        alike := ARRAY(SELECT p.id FROM students p WHERE p.course_id = context.course_id
                       AND (lower(person.email COLLATE "C") IN (lower(p.email COLLATE "C"), lower(p.username COLLATE "C"))
                            OR (is_canvas AND person.sis_id IN (p.sis_id, p.username))));
    END IF;
    IF cardinality(alike) <> 1 OR EXISTS (SELECT FROM lti_members m WHERE m.student_id = alike[1]) THEN
        RETURN NULL;
    END IF;
    RETURN alike[1];
END $$;

-- A new row, under a name that nobody in the course has.
CREATE FUNCTION lti_enrol(context lti_contexts, person lti_person) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    platform text := (SELECT p.name FROM lti_platforms p WHERE p.id = context.platform_id);
    wanted text := left(tidy_name(coalesce(person.username, person.email, platform || '-' || person.subject)), 60);
    name text := wanted;
    number integer := 1;
BEGIN
    WHILE student_find(context.course_id, stored_name(context.course_id, name)) IS NOT NULL LOOP
        number := number + 1;
        name := wanted || '-' || number;
    END LOOP;
    RETURN student_enrol(context.course_id, name);
END $$;

-- A subject is one person throughout its issuer.
CREATE FUNCTION lti_identify(context lti_contexts, person lti_person) RETURNS integer LANGUAGE plpgsql AS $$
BEGIN
    -- Or a launch and a roster could each enrol them.
    PERFORM pg_advisory_xact_lock(hashtextextended('gradespool lti people', context.course_id));
    RETURN coalesce((SELECT m.student_id FROM lti_contexts c JOIN lti_members m ON m.context_id = c.id
                     JOIN lti_platforms p ON p.id = c.platform_id
                     WHERE (c.course_id, m.subject) = (context.course_id, person.subject)
                       AND p.issuer = (SELECT issuer FROM lti_platforms WHERE id = context.platform_id) LIMIT 1),
                    lti_match(context, person),
                    lti_enrol(context, person));
END $$;

-- Notes that the person is in the platform's course, and returns their row in ours, with the role that they have this time.
CREATE FUNCTION lti_meet(context lti_contexts, person lti_person, by_roster boolean DEFAULT false) RETURNS students
LANGUAGE plpgsql AS $$
DECLARE
    before lti_members := (SELECT m FROM lti_members m WHERE (m.context_id, m.subject) = (context.id, person.subject));
    student integer := coalesce(before.student_id, lti_identify(context, person));
    launch_role text := CASE WHEN by_roster THEN before.launch_role ELSE person.role END;
    roster_role text := CASE WHEN by_roster THEN person.role ELSE before.roster_role END;
    met students;
BEGIN
    -- Moodle calls a non-editing teacher an instructor in a launch, and a learner in the roster.
    IF launch_role = 'staff' AND roster_role = 'student' THEN
        person.role := 'assistant';
    END IF;
    INSERT INTO lti_members (context_id, subject, student_id, role, launch_role, roster_role)
    VALUES (context.id, person.subject, student, person.role, launch_role, roster_role)
    ON CONFLICT (context_id, subject) DO UPDATE
    SET role = excluded.role, launch_role = excluded.launch_role, roster_role = excluded.roster_role, is_active = true,
        seen_at = now();
    -- Whom staff have listed as an assistant stays one, also through a launch in a student's role.
    UPDATE students p
    SET is_listed = true, is_from_staff = true,
        name = coalesce(person.name, p.name), email = coalesce(person.email, p.email),
        sis_id = coalesce(p.sis_id, person.sis_id),
        role = CASE WHEN p.role = 'assistant' AND before.role IS DISTINCT FROM 'assistant' THEN p.role ELSE person.role END
    WHERE p.id = student RETURNING * INTO met;
    IF person.role = 'student' THEN
        met.role := 'student';
    END IF;
    IF (before.role, before.is_active) IS DISTINCT FROM (person.role, true) THEN
        PERFORM compare_later(context.course_id, student, NULL);
    END IF;
    RETURN met;
END $$;

-- Once all pages of a roster are read. Whoever was on none, and has not launched meanwhile, has left.
CREATE FUNCTION lti_roster_settle(context lti_contexts) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE lti_members m SET is_active = false
    WHERE m.context_id = context.id AND m.is_active AND m.seen_at < context.roster_began_at;
    PERFORM compare_later(context.course_id, NULL, NULL);
    PERFORM roster_store(context.course_id, coalesce(jsonb_agg(person_json(p)), '[]')) FROM students p
    WHERE p.course_id = context.course_id AND EXISTS (SELECT FROM lti_members m WHERE m.student_id = p.id AND m.is_active);
END $$;

-- A platform's due date for one student is an extension, if it is later than the assignment's. What staff gave here stays.
CREATE FUNCTION lti_extend(assignment assignments, student integer, given timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    later timestamptz := CASE WHEN given > assignment.due_at THEN given END;
    more extensions := (SELECT e FROM extensions e WHERE (e.assignment_id, e.student_id) = (assignment.id, student));
    own timestamptz := CASE WHEN more.due_at = more.platform_due_at THEN more.staff_due_at ELSE more.due_at END;
BEGIN
    IF later IS NOT DISTINCT FROM more.platform_due_at THEN
        RETURN;
    END IF;
    PERFORM note_exposures(assignment);
    IF num_nonnulls(later, own, more.days, more.close_at, more.attempts) = 0 THEN
        DELETE FROM extensions e WHERE (e.assignment_id, e.student_id) = (assignment.id, student);
    ELSE
        INSERT INTO extensions (assignment_id, student_id, due_at, platform_due_at, staff_due_at, reason)
        VALUES (assignment.id, student, greatest(own, later), CASE WHEN later > coalesce(own, '-infinity') THEN later END, own,
                'The due date in the learning platform')
        ON CONFLICT (assignment_id, student_id) DO UPDATE
        SET due_at = excluded.due_at, platform_due_at = excluded.platform_due_at, staff_due_at = excluded.staff_due_at;
    END IF;
    PERFORM regrades_catch_up(assignment, ARRAY[student]);
END $$;
