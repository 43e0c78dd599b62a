-- Grades for a platform's gradebook. `lti_scores` has what each cell should hold, and the outbox a row until it does.

CREATE FUNCTION is_over_for(assignment assignments, student integer) RETURNS boolean LANGUAGE sql STABLE
RETURN NOT assignment.enabled OR is_after(now(), team_close(assignment, student), assignment.grace);

-- The one place that decides what a platform is told: the grade that the student sees, until staff send the final ones and
-- their team can no longer hand in. A cell whose grade awaits withheld tests has no row, and so keeps what it has.
CREATE FUNCTION scores_to_tell(course integer, student_ids integer[])
RETURNS TABLE (activity_id integer, student_id integer, grade numeric, submission_id bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT v.id, m.student_id, told.grade, told.submission_id
    FROM lti_contexts c
    JOIN lti_activities v ON v.context_id = c.id AND v.line_item_url IS NOT NULL
    JOIN assignments a ON a.id = v.assignment_id
    JOIN lti_members m ON m.context_id = c.id AND m.is_active AND m.role = 'student'
    LEFT JOIN grades(course, NULL, student_ids, true) shown ON (shown.assignment_id, shown.student_id) = (a.id, m.student_id)
    LEFT JOIN grades(course, NULL, student_ids, false) whole ON (whole.assignment_id, whole.student_id) = (a.id, m.student_id),
    LATERAL (SELECT CASE WHEN v.sends_final THEN is_over_for(a, m.student_id) ELSE false END AS is_final) stage,
    LATERAL (SELECT CASE WHEN stage.is_final THEN whole.grade ELSE shown.grade END AS grade,
                    CASE WHEN stage.is_final THEN whole.submission_id ELSE shown.submission_id END AS submission_id) told
    WHERE c.course_id = course AND context_works(c) AND (student_ids IS NULL OR m.student_id = ANY (student_ids))
      AND (told.grade IS NOT NULL OR whole.is_pending IS NOT TRUE);
END;

-- A row that waits is tried at once. One that is under way is sent again when it ends, since its revision is then old.
-- Moodle takes only a timestamp whose second is later than the last one's.
CREATE FUNCTION scores_post(scores lti_scores[]) RETURNS void LANGUAGE sql AS $$
    INSERT INTO outbox AS o (activity_id, student_id, assignment_id, next_attempt_at)
    SELECT s.activity_id, s.student_id, v.assignment_id, greatest(now(), s.stamped_at + interval '1 s')
    FROM unnest(scores) s JOIN lti_activities v ON v.id = s.activity_id
    ON CONFLICT (activity_id, student_id) DO UPDATE
    SET attempts = 0, assignment_id = excluded.assignment_id,
        next_attempt_at = CASE WHEN is_under_way(o.taken_at) THEN o.next_attempt_at ELSE excluded.next_attempt_at END;
$$;

-- For those students, or with null for all.
CREATE FUNCTION scores_compare(course integer, student_ids integer[]) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    changed lti_scores[];
BEGIN
    -- The platform would refuse a score for somebody who is no longer its student.
    DELETE FROM lti_scores s USING lti_contexts c, lti_members m, lti_activities v
    WHERE c.course_id = course AND m.context_id = c.id AND v.context_id = c.id
      AND (student_ids IS NULL OR m.student_id = ANY (student_ids))
      AND NOT (m.is_active AND m.role = 'student' AND context_works(c)) AND (s.activity_id, s.student_id) = (v.id, m.student_id);
    WITH stored AS (
        INSERT INTO lti_scores AS s (activity_id, student_id, grade, submission_id)
        SELECT t.activity_id, t.student_id, t.grade, t.submission_id
        FROM scores_to_tell(course, student_ids) t LEFT JOIN lti_scores old USING (activity_id, student_id)
        WHERE t.grade IS DISTINCT FROM old.grade OR (t.grade IS NOT NULL AND t.submission_id IS DISTINCT FROM old.submission_id)
        ON CONFLICT (activity_id, student_id) DO UPDATE
        SET grade = excluded.grade, submission_id = excluded.submission_id, revision = s.revision + 1
        RETURNING s)
    SELECT array_agg(stored.s) INTO changed FROM stored;
    PERFORM scores_post(changed);
END $$;

-- All grades of a column. A cell that we have none for is left as it is.
CREATE FUNCTION scores_send_again(activity integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    changed lti_scores[];
BEGIN
    PERFORM outbox_lock();
    WITH again AS (UPDATE lti_scores s SET revision = s.revision + 1 WHERE s.activity_id = activity AND s.grade IS NOT NULL
                   RETURNING s)
    SELECT array_agg(again.s) INTO changed FROM again;
    PERFORM scores_post(changed);
    NOTIFY gradespool_errands;
END $$;

-- With no grade, it clears the cell: an override was removed, say, and no work is behind it. Canvas counts an attempt for
-- each score that does not say otherwise.
CREATE FUNCTION score_body(score lti_scores, subject text) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('userId', subject,
                          'timestamp', to_char(score.stamped_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"+00:00"'),
                          'https://canvas.instructure.com/lti/submission', jsonb_build_object(
                              'new_submission', score.grade IS NOT NULL AND score.submission_id IS NOT NULL
                                                AND score.submission_id IS DISTINCT FROM score.told_submission_id))
       || CASE WHEN score.grade IS NULL
               THEN '{"activityProgress": "Initialized", "gradingProgress": "NotReady", "scoreMaximum": 100}'
               ELSE jsonb_strip_nulls(jsonb_build_object(
                   'activityProgress', 'Completed', 'gradingProgress', 'FullyGraded',
                   'scoreGiven', greatest(score.grade, 0), 'scoreMaximum', 100,
                   'submission', (SELECT jsonb_build_object('submittedAt', rfc3339(s.received_at))
                                  FROM submissions s WHERE s.id = score.submission_id))) END;

CREATE VIEW score_outbox AS
SELECT o.*, c.platform_id, c.course_id, v.context_id, v.line_item_url
FROM outbox o JOIN lti_activities v ON v.id = o.activity_id JOIN lti_contexts c ON c.id = v.context_id;

-- Each attempt has a new timestamp. So a 409 never means that this score has arrived, and one that was held up on its way
-- cannot replace a later one.
CREATE FUNCTION score_errands(service lti_services, most integer) RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
DECLARE
    room integer := most_per_receiver() - (SELECT count(*) FROM score_outbox o
                                           WHERE o.platform_id = service.platform_id AND is_under_way(o.taken_at));
    due record;
    score lti_scores;
BEGIN
    FOR due IN SELECT o.* FROM score_outbox o WHERE o.platform_id = service.platform_id AND o.next_attempt_at <= now()
               ORDER BY o.next_attempt_at LIMIT greatest(least(most, room), 0) LOOP
        UPDATE outbox o SET attempts = o.attempts + 1, taken_at = now(), next_attempt_at = now() + errand_lease()
        WHERE o.id = due.id;
        UPDATE lti_scores s SET stamped_at = greatest(now(), s.stamped_at + interval '1 s')
        WHERE (s.activity_id, s.student_id) = (due.activity_id, due.student_id) RETURNING * INTO score;
        RETURN QUERY
        SELECT service_errand(service, jsonb_build_object('kind', 'score', 'id', due.id, 'score', to_jsonb(score)),
                              regexp_replace(due.line_item_url, '/?(\?|$)', '/scores\1'),
                              'Content-Type: application/vnd.ims.lis.v1.score+json', 4096)
               || jsonb_build_object('body', score_body(score, m.subject)::text)
        FROM lti_members m WHERE (m.student_id, m.context_id) = (due.student_id, due.context_id);
    END LOOP;
END $$;

-- A score is never given up. Its own pauses double from 2 s to an hour; in an outage, the service's pause does instead.
CREATE FUNCTION score_end(ticket jsonb, outcome jsonb, failure text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    sent lti_scores := jsonb_populate_record(NULL::lti_scores, ticket -> 'score');
    delivery score_outbox := (SELECT o FROM score_outbox o WHERE o.id = (ticket -> 'id')::bigint);
    -- Canvas takes the grade all the same, if it is no new attempt.
    lacks_attempts boolean := outcome ->> 'status' = '422' AND outcome ->> 'body' LIKE '%allowed attempts%'
                              AND sent.told_submission_id IS DISTINCT FROM sent.submission_id;
    had_old_token boolean := outcome ->> 'status' = '401' AND coalesce(delivery.last_error, '') NOT LIKE 'HTTP status 401%';
    is_own_fault boolean := failure IS NOT NULL AND (is_outage(outcome) OR had_old_token OR lacks_attempts) IS NOT TRUE;
    score lti_scores;
BEGIN
    UPDATE lti_scores s
    SET told_submission_id = CASE WHEN sent.grade IS NOT NULL AND (failure IS NULL OR lacks_attempts)
                                  THEN sent.submission_id ELSE s.told_submission_id END
    WHERE (s.activity_id, s.student_id, s.stamped_at) = (delivery.activity_id, delivery.student_id, sent.stamped_at)
    RETURNING * INTO score;
    -- A later attempt has taken its place, or the student is gone.
    IF NOT FOUND THEN
        RETURN;
    END IF;
    IF failure IS NULL OR delivery.last_error IS NULL THEN
        PERFORM audit(CASE WHEN failure IS NULL THEN 'score_sent' ELSE 'score_failed' END, delivery.course_id,
                      delivery.assignment_id, NULL, username_of(score.student_id),
                      jsonb_strip_nulls(jsonb_build_object('grade', sent.grade, 'timestamp', rfc3339(sent.stamped_at),
                                                           'line_item', delivery.line_item_url, 'cause', failure)));
    END IF;
    IF failure IS NULL AND score.revision = sent.revision THEN
        DELETE FROM outbox o WHERE o.id = delivery.id;
        RETURN;
    END IF;
    UPDATE outbox o
    SET taken_at = NULL, last_error = failure, attempts = CASE WHEN is_outage(outcome) THEN 0 ELSE o.attempts END,
        next_attempt_at = greatest(now(), score.stamped_at)
                          + interval '1 s' * CASE WHEN is_own_fault THEN least(2 ^ least(o.attempts, 12), 3600) ELSE 1 END
    WHERE o.id = delivery.id;
END $$;

CREATE VIEW undelivered_scores AS
SELECT p.name AS platform, c.name AS course, a.name AS assignment, t.username, s.grade, o.created_at,
       greatest(o.next_attempt_at, v.paused_until) AS next_attempt_at,
       coalesce(v.trouble, o.last_error, CASE WHEN v.wants_assertion THEN 'Waiting for gradespool.fcgi to sign' END,
                'On its way') AS cause
FROM score_outbox o JOIN lti_scores s USING (activity_id, student_id)
JOIN lti_platforms p ON p.id = o.platform_id JOIN lti_services v ON (v.platform_id, v.name) = (p.id, 'scores')
JOIN courses c ON c.id = o.course_id JOIN assignments a ON a.id = o.assignment_id JOIN students t ON t.id = o.student_id;
