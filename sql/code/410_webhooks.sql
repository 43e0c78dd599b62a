-- A grade and the news of it are written in one transaction. A courier then delivers that at least once.

SELECT audit_table('webhooks', 'webhook_added', 'webhook_changed', 'webhook_removed');

CREATE FUNCTION webhook_add(url text, course text DEFAULT 'default') RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    secret text := 'gsw_' || random_secret();
BEGIN
    INSERT INTO webhooks (course_id, url, secret) VALUES (course_named(course), url, secret);
    RETURN secret;
END $$;

CREATE FUNCTION webhook_remove(url text, course text DEFAULT 'default') RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM webhooks w WHERE w.course_id = course_named(course) AND w.url = webhook_remove.url;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'the course % has no webhook %', course, url;
    END IF;
END $$;

CREATE VIEW webhook_failures AS
SELECT o.id, c.name AS course, w.url, p.username, s.job_id, o.created_at, o.attempts, o.next_attempt_at, o.last_error
FROM webhook_outbox o JOIN webhooks w ON w.id = o.webhook_id JOIN courses c ON c.id = w.course_id
JOIN students p ON p.id = o.student_id LEFT JOIN submissions s ON s.id = o.submission_id
WHERE o.last_error IS NOT NULL;

-- Tries one failure again now, or all of them. Returns how many.
CREATE FUNCTION webhook_resend(failure bigint DEFAULT NULL) RETURNS bigint
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    NOTIFY gradespool_webhooks;
    WITH again AS (UPDATE webhook_outbox SET attempts = 0, next_attempt_at = now()
                   WHERE last_error IS NOT NULL AND id = coalesce(failure, id) RETURNING 1)
    SELECT count(*) FROM again;
$$;

-- Of one student's grade, or with no `student` of everybody's. A change can move late days, so the assignments
-- after it are announced too, where the student was late.
CREATE FUNCTION announce(changed integer, student integer, submission bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments;
BEGIN
    SELECT a.* INTO assignment FROM assignments a
    WHERE a.id = changed AND EXISTS (SELECT FROM webhooks w WHERE w.course_id = a.course_id);
    IF NOT FOUND THEN
        RETURN;
    END IF;
    INSERT INTO webhook_outbox (webhook_id, assignment_id, student_id, submission_id)
    SELECT w.id, news.* FROM webhooks w, (
        SELECT changed, student, submission WHERE student IS NOT NULL
        UNION
        SELECT changed, s.owner_id, NULL FROM owned s WHERE student IS NULL AND s.assignment_id = changed AND s.mode = 'grade'
        UNION
        SELECT a.id, s.owner_id, NULL
        FROM courses c JOIN assignments a ON a.course_id = c.id JOIN owned s ON s.assignment_id = a.id
        WHERE c.id = assignment.course_id AND c.late_days > 0 AND a.id <> changed AND a.due_at >= assignment.due_at
          AND s.received_at > a.due_at AND (student IS NULL OR s.owner_id = student)) news
    WHERE w.course_id = assignment.course_id;
    NOTIFY gradespool_webhooks;
END $$;

CREATE FUNCTION announce_change() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'results', 'visible_parts' THEN
        -- A regrade after which a submission no longer counts is news too.
        PERFORM announce(o.assignment_id, o.student_id, o.submission_id) FROM owners o WHERE o.submission_id = NEW.submission_id;
    WHEN 'assignments' THEN
        PERFORM announce(NEW.id, NULL, NULL);
    WHEN 'courses' THEN
        PERFORM announce(a.id, NULL, NULL) FROM assignments a WHERE a.course_id = NEW.id AND a.late_percent > 0;
    ELSE
        PERFORM announce(coalesce(NEW.assignment_id, OLD.assignment_id), coalesce(NEW.student_id, OLD.student_id), NULL);
    END CASE;
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT ON results FOR EACH ROW
WHEN (NOT NEW.is_trial AND (NEW.counts OR (NEW.regrade_id IS NOT NULL AND NEW.status = 'completed')))
EXECUTE FUNCTION announce_change();
CREATE TRIGGER announce AFTER INSERT ON visible_parts FOR EACH ROW WHEN (NEW.counts) EXECUTE FUNCTION announce_change();
CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON extensions FOR EACH ROW EXECUTE FUNCTION announce_change();
CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON overrides FOR EACH ROW EXECUTE FUNCTION announce_change();
CREATE TRIGGER announce AFTER UPDATE ON courses FOR EACH ROW
WHEN ((OLD.late_days, OLD.time_zone) <> (NEW.late_days, NEW.time_zone)) EXECUTE FUNCTION announce_change();
CREATE TRIGGER announce AFTER UPDATE ON assignments FOR EACH ROW
WHEN ((OLD.due_at, OLD.close_at, OLD.grace, OLD.late_percent, OLD.late_per, OLD.late_most, OLD.counts, OLD.released)
      IS DISTINCT FROM
      (NEW.due_at, NEW.close_at, NEW.grace, NEW.late_percent, NEW.late_per, NEW.late_most, NEW.counts, NEW.released))
EXECUTE FUNCTION announce_change();

-- When the last student's time ends, withheld tests come to count in what students see.
CREATE FUNCTION announce_deadlines() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    since timestamptz := (SELECT announced_to FROM webhook_clock FOR UPDATE);
BEGIN
    PERFORM announce(a.id, NULL, NULL) FROM assignments a
    WHERE a.course_id IN (SELECT course_id FROM webhooks) AND a.close_at < now()
      AND is_after(now(), last_close(a), a.grace) AND NOT is_after(since, last_close(a), a.grace);
    UPDATE webhook_clock SET announced_to = now();
END $$;

-- It has the grade and the job as they stand now, so a late delivery never brings an older grade.
CREATE FUNCTION webhook_body(delivery webhook_outbox) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := (SELECT a FROM assignments a WHERE a.id = delivery.assignment_id);
    shown grade := grade_of(assignment, delivery.student_id, as_student => true);
    job jsonb := (SELECT job_of(s, assignment, delivery.student_id, for_staff => false) - 'report'
                  FROM submissions s WHERE s.id = coalesce(delivery.submission_id, shown.submission_id));
BEGIN
    RETURN jsonb_build_object(
        'id', delivery.event_id, 'event', 'grade', 'course', (SELECT c.name FROM courses c WHERE c.id = assignment.course_id),
        'assignment_id', assignment.name, 'username', username_of(delivery.student_id), 'grade', shown.grade, 'job', job,
        'pending', coalesce((grade_of(assignment, delivery.student_id, as_student => false)).is_pending, false));
END $$;

CREATE FUNCTION webhook_signature(secret text, body text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    moment bigint := extract(epoch FROM now());
BEGIN
    RETURN format('t=%s,v1=%s', moment, encode(hmac_sha256(convert_to(secret, 'UTF8'), moment || '.' || body), 'hex'));
END $$;

-- Taking a delivery books its next attempt, so one whose courier dies is simply tried again. The pauses double
-- from 15 s, and the thirteenth attempt, 17 hours on, is the last.
CREATE FUNCTION worker_webhooks_take(most integer) RETURNS jsonb LANGUAGE sql AS $$
    WITH taken AS (
        UPDATE webhook_outbox o
        SET attempts = o.attempts + 1,
            last_error = coalesce(o.last_error, CASE WHEN o.attempts > 0 THEN 'no answer' END),
            next_attempt_at = CASE WHEN o.attempts < 12 THEN now() + interval '15 s' * 2 ^ o.attempts END
        WHERE o.id IN (SELECT id FROM webhook_outbox WHERE next_attempt_at <= now() ORDER BY next_attempt_at
                       LIMIT most FOR UPDATE SKIP LOCKED)
        RETURNING o.id, o.webhook_id, webhook_body(o) AS body)
    SELECT jsonb_agg(jsonb_build_object('id', t.id::text, 'url', w.url, 'body', t.body,
                                        'signature', webhook_signature(w.secret, t.body)))
    FROM taken t JOIN webhooks w ON w.id = t.webhook_id
$$;

-- `failure` is null if it arrived.
CREATE FUNCTION worker_webhook_end(delivery bigint, failure text) RETURNS void LANGUAGE sql AS $$
    DELETE FROM webhook_outbox WHERE id = delivery AND failure IS NULL;
    UPDATE webhook_outbox SET last_error = failure WHERE id = delivery;
$$;
