-- Extensions, adjustments, overrides and releases. `ask` is the request's JSON, whose shape the program has checked.

CREATE FUNCTION assignment_to_change(who caller, assignment_name text) RETURNS assignments LANGUAGE plpgsql AS $$
BEGIN
    PERFORM commit_durably();
    RETURN assignment_required(who, assignment_name);
END $$;

CREATE FUNCTION has_handed_in(student students) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM assignments a JOIN owners o ON o.assignment_id = a.id
               WHERE a.course_id = student.course_id AND o.student_id = student.id);

-- If not, the name may be a slip of the staff's.
CREATE FUNCTION is_known(student students) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(student.is_listed, false) OR has_handed_in(student);

CREATE FUNCTION grades_of_student(assignment assignments, name text) RETURNS grade[] LANGUAGE sql STABLE
RETURN grades_around(assignment, ARRAY[student_find(assignment.course_id, name)]);

-- After a change. `before` is what `grades_of_student` gave before it.
CREATE FUNCTION student_summary(assignment assignments, stored text, before grade[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    student integer := student_find(assignment.course_id, stored);
BEGIN
    RETURN allowance_of(assignment, student) || student_grade_json(grade_of(assignment, student, as_student => false))
        || jsonb_build_object(
        'username', stored, 'is_known', EXISTS (SELECT FROM students p WHERE p.id = student AND is_known(p)),
        'changes', grade_changes(assignment, before, grades_of_student(assignment, stored)));
END $$;

CREATE FUNCTION whole_number(ask jsonb, key text, most integer) RETURNS integer LANGUAGE plpgsql AS $$
BEGIN
    PERFORM require((ask -> key)::numeric BETWEEN 1 AND most AND (ask -> key)::numeric % 1 = 0,
                    format('%s must be a whole number from 1 to %s', key, most));
    RETURN (ask -> key)::integer;
END $$;

CREATE FUNCTION api_extend(who caller, assignment_name text, ask jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_to_change(who, assignment_name);
    zone text := (SELECT c.time_zone FROM courses c WHERE c.id = who.course_id);
    name text := meant_name(who.course_id, ask ->> 'username');
    before grade[] := grades_of_student(assignment, name);
    more extensions;
    terms extended;
BEGIN
    more.days := whole_number(ask, 'days', 366);
    more.due_at := course_time(ask ->> 'due', zone, 'due', is_deadline => true);
    more.close_at := course_time(ask ->> 'close', zone, 'close', is_deadline => true);
    more.attempts := whole_number(ask, 'attempts', 1000000);
    more.reason := ask ->> 'reason';
    IF (ask -> 'remove')::boolean THEN
        DELETE FROM extensions e WHERE e.assignment_id = assignment.id AND e.student_id = student_find(who.course_id, name);
        RETURN student_summary(assignment, name, before)
               || regrades_catch_up(assignment, ARRAY[student_find(who.course_id, name)]);
    END IF;

    more.assignment_id := assignment.id;
    more.student_id := student_enrol(who.course_id, name, by_staff => true);
    terms := terms_of(assignment, more.student_id);
    PERFORM require(ask ?| '{days,due,close,attempts}', 'An extension needs days, due, close or attempts');
    PERFORM require(assignment.due_at IS NOT NULL OR NOT ask ?| '{days,due,close}',
                    'This assignment has no deadline to extend');
    PERFORM require(assignment.attempts IS NOT NULL OR more.attempts IS NULL, 'This assignment has no limit on attempts');
    PERFORM require(more.due_at >= terms.due_at
                    AND more.close_at >= terms.close_at
                    AND (more.days IS NULL OR add_days(assignment.due_at, more.days, zone) >= terms.due_at)
                    AND assignment.attempts + more.attempts >= terms.attempts,
                    'That is less than the student has already, and an extension never takes anything away');
    PERFORM note_exposures(assignment);
    INSERT INTO extensions AS e VALUES (more.*) ON CONFLICT (assignment_id, student_id) DO UPDATE
    SET days = greatest(e.days, more.days),
        due_at = greatest(e.due_at, more.due_at),
        close_at = greatest(e.close_at, more.close_at),
        attempts = greatest(e.attempts, more.attempts),
        reason = coalesce(more.reason, e.reason);
    RETURN student_summary(assignment, name, before) || jsonb_build_object(
        'has_seen_withheld', EXISTS (SELECT FROM exposures e
                                     WHERE e.assignment_id = assignment.id AND e.student_id = more.student_id));
END $$;

CREATE FUNCTION api_override(who caller, assignment_name text, ask jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_to_change(who, assignment_name);
    name text := meant_name(who.course_id, ask ->> 'username');
    before grade[] := grades_of_student(assignment, name);
    percent numeric := trim_scale(round((ask -> 'grade')::numeric, 4));
    why text := ask ->> 'reason';
BEGIN
    IF (ask -> 'remove')::boolean THEN
        DELETE FROM overrides o WHERE o.assignment_id = assignment.id AND o.student_id = student_find(who.course_id, name);
        RETURN student_summary(assignment, name, before);
    END IF;
    PERFORM require(coalesce(percent BETWEEN 0 AND 1000, false), 'An override needs a grade from 0 to 1000 per cent');
    PERFORM require(coalesce(why ~ '\S', false), 'An override needs a reason');
    INSERT INTO overrides (assignment_id, student_id, grade, reason)
    VALUES (assignment.id, student_enrol(who.course_id, name, by_staff => true), percent, why)
    ON CONFLICT (assignment_id, student_id) DO UPDATE SET grade = percent, reason = why;
    RETURN student_summary(assignment, name, before);
END $$;

-- A student has one adjustment for an assignment, so a call that is repeated adds nothing twice.
CREATE FUNCTION api_adjust(who caller, assignment_name text, ask jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_to_change(who, assignment_name);
    name text := meant_name(who.course_id, ask ->> 'username');
    student integer := student_find(who.course_id, name);
    before grade[] := grades_of_student(assignment, name);
    earlier numeric := (SELECT j.points FROM adjustments j WHERE j.assignment_id = assignment.id AND j.student_id = student);
    amount numeric := trim_scale(round((ask -> 'points')::numeric, 4));
    why text := ask ->> 'comment';
BEGIN
    IF (ask -> 'remove')::boolean THEN
        DELETE FROM adjustments j WHERE j.assignment_id = assignment.id AND j.student_id = student;
    ELSE
        PERFORM require(coalesce(amount BETWEEN -1000 AND 1000, false), 'An adjustment needs points from -1000 to 1000');
        PERFORM require(coalesce(why ~ '\S', false), 'An adjustment needs a comment, which the student will see');
        INSERT INTO adjustments (assignment_id, student_id, points, comment)
        VALUES (assignment.id, student_enrol(who.course_id, name, by_staff => true), amount, why)
        ON CONFLICT (assignment_id, student_id) DO UPDATE SET points = amount, comment = why;
    END IF;
    RETURN student_summary(assignment, name, before) || jsonb_build_object('replaced_adjustment', earlier);
END $$;

CREATE FUNCTION api_release(who caller, assignment_name text, ask jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_to_change(who, assignment_name);
    closes timestamptz := last_close(assignment);
BEGIN
    PERFORM note_exposures(assignment);
    UPDATE assignments a SET released = (ask -> 'released')::boolean WHERE a.id = assignment.id;
    RETURN jsonb_build_object(
        'released', ask -> 'released',
        'time_zone', (SELECT c.time_zone FROM courses c WHERE c.id = who.course_id),
        'open_until', CASE WHEN NOT is_after(now(), closes, assignment.grace) THEN rfc3339(closes) END);
END $$;
