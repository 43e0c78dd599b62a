-- What a client can ask beyond submitting and polling.

CREATE FUNCTION api_assignments(who caller) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object('assignments', (
        SELECT coalesce(jsonb_agg(jsonb_build_object(
                   'id', a.name, 'description', a.description, 'enabled', a.enabled, 'version', v.number,
                   'open_at', rfc3339(a.open_at), 'due_at', rfc3339(a.due_at), 'close_at', rfc3339(a.close_at))
                   ORDER BY a.name), '[]')
        FROM assignments a JOIN versions v ON v.id = a.live_version_id
        WHERE a.course_id = who.course_id AND (a.enabled OR has_role(who.role, 'assistant'))));
END $$;

-- The newest hundred, without their reports. The best and the latest score are of them all.
CREATE FUNCTION api_submissions(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
    days_left integer := (SELECT c.late_days FROM courses c WHERE c.id = who.course_id);
    view viewpoint := viewpoint_of(assignment, who.student_id, for_staff => false, last_receipt => now());
    closes timestamptz := last_close(assignment);
    listing jsonb;
BEGIN
    -- A link to the course names no assignment, so a student must not find a draft by guessing its name.
    IF who.page = 'course' AND NOT assignment.enabled AND (grade_of(assignment, who.student_id, true)).student_id IS NULL THEN
        RETURN refusal('no_such_assignment');
    END IF;
    IF days_left > 0 THEN
        days_left := days_left - (SELECT coalesce(sum(g.late_days_used), 0)
                                  FROM grades(who.course_id, NULL, ARRAY[who.student_id], as_student => true) g);
    END IF;
    WITH scores AS (
        SELECT h.submission_id,
               after_penalty(h.raw_score, (lateness_from(view, assignment, h.received_at, h.raw_score)).penalty) AS score
        FROM handed_in(assignment, ARRAY[who.student_id], true, closes, NULL, false) h
        WHERE h.counts AND h.raw_score IS NOT NULL
    ), newest AS (
        SELECT o.submission_id AS id FROM owners o WHERE o.assignment_id = assignment.id AND o.student_id = who.student_id
        ORDER BY o.submission_id DESC LIMIT 100)
    SELECT jsonb_build_object(
        'best_score', (SELECT max(score) FROM scores),
        'latest_score', (SELECT score FROM scores ORDER BY submission_id DESC LIMIT 1),
        'submissions', coalesce(jsonb_agg(job_in_brief(job_of(s, assignment, who.student_id, false, view))
                                          || link_to_report(who, s.job_id, who.username) ORDER BY s.id DESC), '[]'))
    INTO listing FROM newest JOIN submissions s USING (id);
    RETURN listing || allowance_of(assignment, who.student_id) || rules_json(assignment)
        || student_grade_json(grade_of(assignment, who.student_id, as_student => true)) || jsonb_build_object(
            'late_days_left', days_left, 'late_now', lateness_now(assignment, who.student_id),
            'obstacle', certain_obstacle(assignment, who.student_id, now(), 'grade'),
            'team', team_json(assignment.id, who.student_id));
END $$;

-- `page` is a caller's scope. A link to the whole course only starts at the assignment, if it names one.
CREATE FUNCTION link_json(who caller, page text, assignment_name text, seconds integer) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    subject text := CASE WHEN page IN ('upload', 'overview') THEN coalesce(assignment_name, '') END;
    expiry timestamptz := date_trunc('second', now()) + seconds * interval '1 s';
    url text;
BEGIN
    IF coalesce(subject, assignment_name) IS NOT NULL THEN
        PERFORM assignment_required(who, assignment_name);
    END IF;
    IF page IN ('upload', 'course') THEN
        PERFORM require(who.username IS NOT NULL, 'This page is for one student');
        url := link_path(page, who.key_id, subject, who.username, expiry);
    ELSE
        PERFORM require(listed_role(who.course_id, who.person) <> 'student', 'The roster lists this person as a student');
        -- It shows everybody's work, so it lasts a working day at most.
        expiry := least(expiry, date_trunc('second', now()) + interval '8 h');
        url := link_path(page, who.key_id, subject, NULL, expiry, who.person, who.role);
    END IF;
    IF subject IS NULL AND assignment_name IS NOT NULL THEN
        url := url || CASE page WHEN 'course' THEN '/hand-in?id=' ELSE '/assignment?id=' END || assignment_name;
    END IF;
    RETURN jsonb_build_object('expires_at', rfc3339(expiry), 'url', url);
END $$;

CREATE FUNCTION api_upload_link(who caller, assignment_name text, seconds integer) RETURNS jsonb LANGUAGE sql STABLE
RETURN link_json(who, 'upload', assignment_name, seconds);

CREATE FUNCTION api_course_link(who caller, assignment_name text, seconds integer) RETURNS jsonb LANGUAGE sql STABLE
RETURN link_json(who, 'course', assignment_name, seconds);

CREATE FUNCTION api_overview_link(who caller, assignment_name text, seconds integer) RETURNS jsonb LANGUAGE sql STABLE
RETURN link_json(who, 'overview', assignment_name, seconds);

CREATE FUNCTION api_staff_link(who caller, assignment_name text, seconds integer) RETURNS jsonb LANGUAGE sql STABLE
RETURN link_json(who, 'staff', assignment_name, seconds);

-- The same for a student and an assignment, and not to be traced from one assignment to the next.
CREATE FUNCTION pseudonym(assignment integer, username text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    bits bytea := sha256(convert_to(link_signature('pseudonym', assignment || ' ' || username), 'UTF8'));
    traits text[] := '{amber,azure,brisk,calm,coral,eager,gentle,golden,jade,keen,lucky,merry,nimble,quiet,silver,swift}';
    animals text[] := '{badger,crane,dolphin,falcon,fox,gecko,heron,ibis,koala,lynx,marten,otter,panda,raven,seal,wren}';
BEGIN
    RETURN concat_ws('-', traits[get_byte(bits, 0) % 16 + 1], animals[get_byte(bits, 1) % 16 + 1],
                     encode(substr(bits, 3, 3), 'hex'));
END $$;

-- Holds only what each student may see of their own work, whoever asks. It goes by the first value that the
-- grader reports, and then by score.
CREATE FUNCTION api_leaderboard(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
BEGIN
    IF NOT assignment.has_leaderboard AND NOT sees_everything(who) THEN
        RETURN refusal('no_leaderboard');
    END IF;
    RETURN (
        WITH entries AS (
            SELECT pseudonym(assignment.id, g.username) AS name, coalesce(g.student_id = who.student_id, false) AS is_you,
                   after_penalty(g.raw_score, g.penalty) AS score, coalesce(x.report -> 'leaderboard', '[]') AS "values",
                   x.report #> '{leaderboard,0}' AS first
            FROM grades(who.course_id, assignment.id, NULL, as_student => true) g LEFT JOIN results x USING (run_id)
            WHERE g.submission_id IS NOT NULL
        ), board AS (
            SELECT name, is_you, score, "values",
                   rank() OVER (ORDER BY CASE WHEN first ->> 'order' = 'asc' THEN first -> 'value' END,
                                         first -> 'value' DESC NULLS LAST, score DESC NULLS LAST) AS rank
            FROM entries)
        SELECT jsonb_build_object('leaderboard', coalesce(jsonb_agg(to_jsonb(board) ORDER BY rank, name), '[]')) FROM board);
END $$;
