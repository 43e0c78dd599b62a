-- Teams. A team decides who owns a submission when it arrives, and from then on only its owners matter.

-- In the order of their ids. A student with no team is alone in theirs.
CREATE FUNCTION team_of(assignment integer, student integer) RETURNS integer[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    own_team text := (SELECT m.team FROM team_members m WHERE m.assignment_id = assignment AND m.student_id = student);
BEGIN
    IF own_team IS NULL THEN
        RETURN ARRAY[student];
    END IF;
    RETURN ARRAY(SELECT m.student_id FROM team_members m WHERE m.assignment_id = assignment AND m.team = own_team ORDER BY 1);
END $$;

-- A team waits in the queue as one sender would, under this member's id.
CREATE FUNCTION team_lead(assignment integer, student integer) RETURNS integer LANGUAGE sql STABLE
RETURN (team_of(assignment, student))[1];

CREATE FUNCTION people_json(student_ids integer[]) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object('username', p.username, 'name', p.name)
                                      ORDER BY p.username COLLATE "C"), '[]')
            FROM students p WHERE p.id = ANY (student_ids));
END $$;

-- Null for a student with no team.
CREATE FUNCTION team_json(assignment integer, student integer) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('name', m.team, 'members', people_json(team_of(assignment, student)))
            FROM team_members m WHERE m.assignment_id = assignment AND m.student_id = student);
END $$;

CREATE FUNCTION owners_of(submission bigint) RETURNS integer[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT o.student_id FROM owners o WHERE o.submission_id = submission ORDER BY 1);
END $$;

-- The owner by whose terms staff and graders see a submission: its sender, unless they were erased.
CREATE FUNCTION first_owner(submission submissions) RETURNS integer LANGUAGE sql STABLE
RETURN coalesce(submission.sender_id, (owners_of(submission.id))[1]);
