-- What a client can ask beyond submitting and polling.

CREATE FUNCTION api_assignments(who caller) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object('assignments', (
        SELECT coalesce(jsonb_agg(jsonb_build_object(
                   'id', a.name, 'description', a.description, 'enabled', a.enabled, 'version', v.number,
                   'open_at', rfc3339(a.open_at), 'due_at', rfc3339(a.due_at), 'close_at', rfc3339(a.close_at))
                   ORDER BY a.name), '[]')
        FROM assignments a JOIN versions v ON v.id = a.live_version_id
        WHERE a.course_id = who.course_id AND (a.enabled OR who.role = 'staff')));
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
        'submissions', coalesce(jsonb_agg(job_of(s, assignment, who.student_id, false, view) - 'report'
                                          || link_to_report(who, s.job_id, who.username) ORDER BY s.id DESC), '[]'))
    INTO listing FROM newest JOIN submissions s USING (id);
    RETURN listing || allowance_of(assignment, who.student_id) || jsonb_build_object(
        'grade', (grade_of(assignment, who.student_id, as_student => true)).grade, 'late_days_left', days_left,
        'takes_checks', assignment.takes_checks, 'description', assignment.description);
END $$;

CREATE FUNCTION link_to_assignment(who caller, page text, assignment_name text, username text, seconds integer) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    expiry timestamptz := date_trunc('second', now()) + seconds * interval '1 s';
BEGIN
    PERFORM assignment_required(who, assignment_name);
    RETURN jsonb_build_object('expires_at', rfc3339(expiry),
                              'url', link_path(page, who.key_id, assignment_name, username, expiry));
END $$;

CREATE FUNCTION api_upload_link(who caller, assignment_name text, seconds integer) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM require(who.username IS NOT NULL, 'An upload page is for one student');
    RETURN link_to_assignment(who, 'upload', assignment_name, who.username, seconds);
END $$;

CREATE FUNCTION api_overview_link(who caller, assignment_name text, seconds integer) RETURNS jsonb LANGUAGE sql STABLE
RETURN link_to_assignment(who, 'overview', assignment_name, NULL, seconds);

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
