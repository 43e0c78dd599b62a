-- The roster and the teams, as staff set them. The program has read their files into lists of objects.

-- Each person gets the `stored` name under which the course has them, or will.
CREATE FUNCTION people_named(course integer, people jsonb) RETURNS TABLE (stored text, person jsonb)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    RETURN QUERY
    WITH known AS MATERIALIZED (
        SELECT folded(coalesce(p.tidy_username, p.username)) AS folded, array_agg(p.username) AS names
        FROM students p WHERE p.course_id = course GROUP BY 1
    ), given AS MATERIALIZED (
        SELECT tidy_name(each ->> 'username') AS name, each FROM jsonb_array_elements(people) each)
    -- Another letter case will do, unless either side has the name in several.
    SELECT CASE WHEN k.names IS NULL OR g.name = ANY (k.names) THEN g.name
                WHEN cardinality(k.names) = 1 AND count(*) OVER (PARTITION BY folded(g.name)) = 1 THEN k.names[1]
                ELSE g.name END,
           g.each
    FROM given g LEFT JOIN known k ON k.folded = folded(g.name);
END $$;

-- `people` become the whole roster. Each has a `username`, and any of `name`, `email`, `id`, `canvas_id`, `section` and `role`.
CREATE FUNCTION roster_store(course integer, people jsonb) RETURNS jsonb LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    named jsonb;
    before integer[];
    listed integer[];
BEGIN
    PERFORM FROM courses c WHERE c.id = course FOR NO KEY UPDATE;
    before := ARRAY(SELECT p.id FROM students p WHERE p.course_id = course AND p.is_listed);
    SELECT coalesce(jsonb_object_agg(student_enrol(course, n.stored, by_staff => true), n.person), '{}') INTO named
    FROM people_named(course, people) n;
    listed := ARRAY(SELECT jsonb_object_keys(named)::integer);

    UPDATE students p
    SET is_listed = true, is_from_staff = true, name = g.name, email = g.email, sis_id = g.id, canvas_id = g.canvas_id,
        section = g.section, role = coalesce(g.role, 'student')
    FROM jsonb_each(named) n,
         jsonb_to_record(n.value) g (name text, email text, id text, canvas_id text, section text, role text)
    WHERE p.id = n.key::integer;
    UPDATE students p SET is_listed = false WHERE p.id IN (SELECT unnest(before) EXCEPT SELECT unnest(listed));
    RETURN jsonb_build_object(
        'people', cardinality(listed),
        'added', (SELECT count(*) FROM (SELECT unnest(listed) EXCEPT SELECT unnest(before)) newcomers),
        'dropped', people_json(ARRAY(SELECT unnest(before) EXCEPT SELECT unnest(listed))),
        'unlisted', people_json(ARRAY(SELECT p.id FROM students p
                                      WHERE p.course_id = course AND NOT p.is_listed AND has_handed_in(p))));
END $$;

CREATE FUNCTION api_set_roster(who caller, people jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    PERFORM commit_durably();
    RETURN roster_store(who.course_id, people);
END $$;

CREATE FUNCTION person_json(person students) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('username', person.username, 'name', person.name, 'email', person.email, 'id', person.sis_id,
                          'canvas_id', person.canvas_id, 'section', person.section, 'role', person.role,
                          'is_listed', person.is_listed);

CREATE FUNCTION api_roster(who caller) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('people', coalesce(jsonb_agg(person_json(p) ORDER BY p.username COLLATE "C"), '[]'))
            FROM students p WHERE p.course_id = who.course_id AND p.is_listed);
END $$;

-- What each member of a team would gain by sharing: the submissions for a grade that a teammate owns, and they do not.
CREATE FUNCTION unshared_work(assignment assignments) RETURNS TABLE (student_id integer, submission_id bigint, owner_id integer)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT m.student_id, s.id, s.owner_id
    FROM team_members m JOIN team_members mate USING (assignment_id, team)
    JOIN owned s ON (s.assignment_id, s.owner_id) = (mate.assignment_id, mate.student_id)
    WHERE m.assignment_id = assignment.id AND s.mode = 'grade'
      AND NOT EXISTS (SELECT FROM owners o
                      WHERE (o.assignment_id, o.student_id, o.submission_id) = (m.assignment_id, m.student_id, s.id));
END;

CREATE FUNCTION api_teams(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
BEGIN
    RETURN (SELECT jsonb_build_object('teams', coalesce(jsonb_agg(to_jsonb(t) ORDER BY t.name), '[]')) FROM (
        SELECT m.team AS name, people_json(array_agg(m.student_id)) AS members
        FROM team_members m WHERE m.assignment_id = assignment.id GROUP BY m.team) t);
END $$;

-- An email address in place of a username stands for the one person of the roster who has it.
CREATE FUNCTION by_listed_emails(course integer, people jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    usernames jsonb := (SELECT jsonb_object_agg(email, username) FROM (
        SELECT folded(p.email) AS email, min(p.username) AS username FROM students p
        WHERE p.course_id = course AND p.is_listed AND p.email IS NOT NULL GROUP BY 1 HAVING count(*) = 1) unique_emails);
BEGIN
    RETURN (SELECT jsonb_agg(each || jsonb_strip_nulls(jsonb_build_object('username', usernames -> folded(each ->> 'username'))))
            FROM jsonb_array_elements(people) each);
END $$;

-- `members`, each with a `username` and a `team`, become all the assignment's teams. No grade moves, unless `share` gives
-- each member what their teammates have handed in so far.
CREATE FUNCTION api_set_teams(who caller, assignment_name text, members jsonb, share boolean) RETURNS jsonb
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    assignment assignments := assignment_to_change(who, assignment_name);
    teams jsonb;
    before grade[];
BEGIN
    PERFORM FROM courses c WHERE c.id = who.course_id FOR NO KEY UPDATE;
    SELECT coalesce(jsonb_object_agg(student_enrol(who.course_id, n.stored, by_staff => true), n.person ->> 'team'), '{}')
    INTO teams FROM people_named(who.course_id, by_listed_emails(who.course_id, members)) n;
    PERFORM note_exposures(assignment);
    DELETE FROM team_members m WHERE m.assignment_id = assignment.id AND NOT teams ? m.student_id::text;
    INSERT INTO team_members SELECT assignment.id, key::integer, value FROM jsonb_each_text(teams)
    ON CONFLICT (assignment_id, student_id) DO UPDATE SET team = excluded.team;
    IF share THEN
        before := grades_around(assignment, NULL);
        INSERT INTO owners SELECT DISTINCT assignment.id, u.student_id, u.submission_id FROM unshared_work(assignment) u
        -- Not what a member made with somebody who is in another team now.
        WHERE owners_of(u.submission_id) <@ team_of(assignment.id, u.student_id);
        PERFORM compare_later(who.course_id, NULL, NULL);
    END IF;
    RETURN api_teams(who, assignment_name) || jsonb_build_object(
        'changes', CASE WHEN share THEN grade_changes(assignment, before, grades_around(assignment, NULL)) ELSE '[]' END,
        'unshared', people_json(ARRAY(SELECT DISTINCT u.owner_id FROM unshared_work(assignment) u)),
        'unknown', people_json(ARRAY(SELECT p.id FROM team_members m JOIN students p ON p.id = m.student_id
                                     WHERE m.assignment_id = assignment.id AND NOT is_known(p))));
END $$;
