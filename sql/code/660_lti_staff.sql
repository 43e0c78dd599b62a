-- The staff's page about their platform.

CREATE FUNCTION activities_json(course integer) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_agg(jsonb_build_object(
                   'id', v.id::text, 'title', coalesce(v.title, v.resource_link), 'assignment', a.name,
                   'context', coalesce(c.title, c.context),
                   'has_column', v.line_item_url IS NOT NULL, 'sends_final', v.sends_final,
                   'sent', cells.sent, 'differing', cells.differing) ORDER BY a.name, v.id), '[]')
        FROM lti_contexts c JOIN lti_activities v ON v.context_id = c.id JOIN assignments a ON a.id = v.assignment_id,
        LATERAL (SELECT count(s.grade) FILTER (WHERE o.id IS NULL) AS sent,
                        count(*) FILTER (WHERE g.grade IS DISTINCT FROM s.grade AND g.grade IS NOT NULL) AS differing
                 FROM lti_members m
                 LEFT JOIN grades(course, a.id, NULL, false) g USING (student_id)
                 LEFT JOIN lti_scores s ON (s.activity_id, s.student_id) = (v.id, m.student_id)
                 LEFT JOIN outbox o ON (o.activity_id, o.student_id) = (v.id, m.student_id)
                 WHERE m.context_id = c.id AND m.is_active AND m.role = 'student') cells
        WHERE c.course_id = course AND context_works(c));

CREATE FUNCTION api_lti_status(who caller) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    course_name text := (SELECT c.name FROM courses c WHERE c.id = who.course_id);
BEGIN
    RETURN jsonb_build_object(
        'contexts', (SELECT coalesce(jsonb_agg(jsonb_build_object(
                         'platform', p.name, 'title', coalesce(c.title, c.context), 'has_roster', c.roster_url IS NOT NULL,
                         'roster_read_at', rfc3339(c.roster_read_at),
                         'roster_error', coalesce(CASE WHEN c.roster_due_at IS NOT NULL THEN s.trouble END, c.roster_error))
                         ORDER BY c.id), '[]')
                     FROM lti_contexts c JOIN lti_platforms p ON p.id = c.platform_id
                     JOIN lti_services s ON (s.platform_id, s.name) = (p.id, 'roster')
                     WHERE c.course_id = who.course_id AND context_works(c)),
        'activities', activities_json(who.course_id),
        'assignments', assignments_offered(who.course_id),
        'undelivered_count', (SELECT count(*) FROM score_outbox o WHERE o.course_id = who.course_id),
        'undelivered', (SELECT coalesce(jsonb_agg(
                                   to_jsonb(u) || jsonb_build_object('next_attempt_at', rfc3339(u.next_attempt_at))), '[]')
                        FROM (SELECT * FROM undelivered_scores WHERE course = course_name
                              ORDER BY created_at, assignment, username LIMIT 200) u),
        -- They have handed in, and the platform has no cell for them.
        'strangers', ARRAY(SELECT p.username FROM students p
                           WHERE p.course_id = who.course_id AND p.role = 'student'
                             AND NOT EXISTS (SELECT FROM lti_members m WHERE m.student_id = p.id AND m.is_active)
                             AND has_handed_in(p) ORDER BY p.username COLLATE "C"));
END $$;

-- Tries all that is undelivered now, and reads the roster anew.
CREATE FUNCTION api_lti_retry(who caller) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    PERFORM outbox_lock();
    UPDATE lti_services s SET paused_until = now()
    WHERE s.trouble IS NOT NULL AND s.platform_id IN (SELECT c.platform_id FROM lti_contexts c WHERE c.course_id = who.course_id);
    UPDATE lti_contexts c SET roster_due_at = now() WHERE c.course_id = who.course_id AND c.roster_url IS NOT NULL;
    PERFORM scores_post(ARRAY(SELECT s FROM score_outbox o JOIN lti_scores s USING (activity_id, student_id)
                              WHERE o.course_id = who.course_id));
    NOTIFY gradespool_errands;
    RETURN '{}';
END $$;

-- `change` is `resend`, `final` or `visible`; or `forget`, for an activity that the platform no longer has.
CREATE FUNCTION api_lti_change(who caller, activity_number text, change text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    activity lti_activities := (SELECT v FROM lti_activities v JOIN lti_contexts c ON c.id = v.context_id
                                WHERE c.course_id = who.course_id AND v.id::text = activity_number);
BEGIN
    PERFORM require(activity.id IS NOT NULL, 'This course has no such activity');
    PERFORM commit_durably(), outbox_lock();
    CASE change
    WHEN 'resend' THEN
        PERFORM scores_send_again(activity.id);
    WHEN 'final', 'visible' THEN
        UPDATE lti_activities v SET sends_final = change = 'final' WHERE v.id = activity.id;
    WHEN 'forget' THEN
        DELETE FROM lti_activities v WHERE v.id = activity.id;
    ELSE
        PERFORM require(false, 'That is nothing to do with an activity');
    END CASE;
    PERFORM audit('activity_changed', who.course_id, activity.assignment_id, NULL, NULL,
                  jsonb_build_object('resource_link', activity.resource_link, 'change', change));
    RETURN '{}';
END $$;
