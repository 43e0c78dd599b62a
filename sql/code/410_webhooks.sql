-- Whatever might change a grade leaves a note, in its own transaction. A courier then compares the grades with what each
-- webhook and LTI platform was last told, and delivers the differences from one outbox, at least once.

-- One transaction at a time compares grades or changes the outbox.
CREATE FUNCTION outbox_lock() RETURNS void LANGUAGE sql
RETURN pg_advisory_xact_lock(hashtextextended('gradespool announce', 0));

-- Longer than a request may take, so that no two couriers send the same thing at once.
CREATE FUNCTION errand_lease() RETURNS interval LANGUAGE sql IMMUTABLE RETURN interval '15 s';

CREATE FUNCTION is_under_way(taken_at timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN taken_at IS NOT NULL AND taken_at > now() - errand_lease();

-- Requests at a time, so that a receiver is not flooded, and a slow one leaves room for the others.
CREATE FUNCTION most_per_receiver() RETURNS integer LANGUAGE sql IMMUTABLE RETURN 8;

-- Of a request's outcome. Null if it succeeded.
CREATE FUNCTION failure_of(outcome jsonb) RETURNS text LANGUAGE sql IMMUTABLE
RETURN coalesce(outcome ->> 'failure',
                CASE WHEN outcome ->> 'status' NOT LIKE '2__' THEN 'HTTP status ' || (outcome ->> 'status') END);

CREATE VIEW webhook_outbox AS SELECT * FROM outbox WHERE webhook_id IS NOT NULL;

SELECT audit_table('webhooks', 'webhook_added', 'webhook_changed', 'webhook_removed');

-- What there is to tell of those students, or with null of all.
CREATE FUNCTION grades_to_tell(course integer, student_ids integer[])
RETURNS TABLE (student_id integer, assignment_id integer, grade numeric, is_pending boolean) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT student_id, assignment_id, shown.grade, whole.is_pending
    FROM grades(course, NULL, student_ids, true) shown
    JOIN grades(course, NULL, student_ids, false) whole USING (student_id, assignment_id);
END;

CREATE FUNCTION webhook_add(url text, course text DEFAULT 'default') RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    secret text := 'gsw_' || random_secret();
    added webhooks;
BEGIN
    INSERT INTO webhooks (course_id, url, secret) VALUES (course_named(course), url, secret) RETURNING * INTO added;
    -- It hears of what changes from now on.
    INSERT INTO announced SELECT added.id, * FROM grades_to_tell(added.course_id, NULL);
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
    NOTIFY gradespool_errands;
    WITH again AS (UPDATE webhook_outbox SET attempts = 0, next_attempt_at = now()
                   WHERE last_error IS NOT NULL AND id = coalesce(failure, id) RETURNING 1)
    SELECT count(*) FROM again;
$$;

CREATE VIEW courses_with_receivers AS SELECT course_id FROM webhooks UNION ALL SELECT course_id FROM lti_contexts;

CREATE FUNCTION compare_later(course integer, student integer, submission bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM courses_with_receivers w WHERE w.course_id = course) THEN
        INSERT INTO grades_to_compare VALUES (course, student, submission);
        NOTIFY gradespool_errands;
    END IF;
END $$;

-- A result bears on its owners alone.
CREATE FUNCTION note_result() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM compare_later(a.course_id, o.student_id, CASE WHEN NEW.counts THEN o.submission_id END)
    FROM owners o JOIN assignments a ON a.id = o.assignment_id WHERE o.submission_id = NEW.submission_id;
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT ON results FOR EACH ROW WHEN (NOT NEW.is_trial) EXECUTE FUNCTION note_result();
CREATE TRIGGER announce AFTER INSERT ON visible_parts FOR EACH ROW EXECUTE FUNCTION note_result();

-- All else that grades depend on is in the audit log, as a row about a course and no one submission. Of such rows, only
-- those that come in floods are passed over.
CREATE FUNCTION note_change() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM compare_later(NEW.course_id, NULL, NULL);
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT ON audit_log FOR EACH ROW
WHEN (NEW.submission_id IS NULL AND NEW.course_id IS NOT NULL
      AND NEW.action NOT IN ('jobe_run', 'refused', 'roster_changed', 'launched', 'score_sent', 'score_failed'))
EXECUTE FUNCTION note_change();

-- And on the clock: when somebody's time ends, withheld tests may come to count in what students see.
CREATE FUNCTION note_deadlines() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    since timestamptz := (SELECT announced_to FROM webhook_clock FOR UPDATE);
BEGIN
    PERFORM compare_later(w.course_id, NULL, NULL) FROM courses_with_receivers w
    WHERE EXISTS (SELECT FROM assignments a,
                  LATERAL (SELECT a.close_at UNION SELECT e.close_at FROM extended e WHERE e.assignment_id = a.id) ends
                  WHERE a.course_id = w.course_id
                    AND is_after(now(), ends.close_at, a.grace) AND NOT is_after(since, ends.close_at, a.grace));
    UPDATE webhook_clock SET announced_to = now();
END $$;

-- For those students, or with null for all. `results` are the submissions that are news in any case.
CREATE FUNCTION announce(course integer, student_ids integer[], results bigint[]) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    WITH today AS (
        SELECT w.id AS webhook_id, g.* FROM webhooks w, grades_to_tell(course, student_ids) g WHERE w.course_id = course
    ), told AS (
        SELECT t.* FROM webhooks w JOIN announced t ON t.webhook_id = w.id
        WHERE w.course_id = course AND (student_ids IS NULL OR t.student_id = ANY (student_ids))
    ), changed AS (
        SELECT webhook_id, student_id, assignment_id, today.grade, coalesce(today.is_pending, false) AS is_pending
        FROM today FULL JOIN told USING (webhook_id, student_id, assignment_id)
        WHERE (today.grade, coalesce(today.is_pending, false)) IS DISTINCT FROM (told.grade, coalesce(told.is_pending, false))
    ), noted AS (
        INSERT INTO announced SELECT * FROM changed
        ON CONFLICT (webhook_id, student_id, assignment_id) DO UPDATE SET grade = excluded.grade, is_pending = excluded.is_pending
    ), new_results AS (
        SELECT w.id AS webhook_id, o.student_id, o.assignment_id, o.submission_id
        FROM webhooks w, unnest(results) result JOIN owners o ON o.submission_id = result WHERE w.course_id = course)
    INSERT INTO outbox (webhook_id, student_id, assignment_id, submission_id)
    SELECT webhook_id, student_id, assignment_id, submission_id
    FROM changed FULL JOIN new_results USING (webhook_id, student_id, assignment_id) ORDER BY submission_id;
END $$;

-- With the outbox's lock. Each statement sees all that was committed before its notes were taken.
CREATE FUNCTION announce_noted() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    noted record;
BEGIN
    FOR noted IN
        WITH taken AS (DELETE FROM grades_to_compare RETURNING *)
        SELECT course_id, CASE WHEN bool_and(student_id IS NOT NULL) THEN array_agg(DISTINCT student_id) END AS student_ids,
               array_agg(submission_id) FILTER (WHERE submission_id IS NOT NULL) AS results
        FROM taken GROUP BY course_id
    LOOP
        IF EXISTS (SELECT FROM webhooks w WHERE w.course_id = noted.course_id) THEN
            PERFORM announce(noted.course_id, noted.student_ids, noted.results);
        END IF;
        IF EXISTS (SELECT FROM lti_contexts c WHERE c.course_id = noted.course_id) THEN
            PERFORM scores_compare(noted.course_id, noted.student_ids);
        END IF;
    END LOOP;
END $$;

-- It has the grade and the job as they stand now, so a late delivery never brings an older grade.
CREATE FUNCTION webhook_body(delivery outbox) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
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

-- The pauses double from 15 s, and the thirteenth attempt, 17 hours on, is the last.
CREATE FUNCTION webhook_errands(most integer) RETURNS jsonb[] LANGUAGE sql AS $$
    WITH due AS (
        SELECT o.id FROM webhooks w, LATERAL (
            SELECT id, next_attempt_at FROM outbox WHERE webhook_id = w.id AND next_attempt_at <= now()
            ORDER BY next_attempt_at, id
            LIMIT greatest(most_per_receiver() - (SELECT count(*) FROM outbox t
                                                  WHERE t.webhook_id = w.id AND is_under_way(t.taken_at)), 0)) o
        ORDER BY o.next_attempt_at, o.id LIMIT most
    ), taken AS (
        UPDATE outbox o
        SET attempts = o.attempts + 1, taken_at = now(),
            last_error = coalesce(o.last_error, CASE WHEN o.attempts > 0 THEN 'no answer' END),
            next_attempt_at = CASE WHEN o.attempts < 12 THEN now() + errand_lease() * 2 ^ o.attempts END
        WHERE o.id IN (SELECT id FROM due)
        RETURNING o.id, o.webhook_id, o.student_id, o.assignment_id, webhook_body(o) AS body
    ), noted AS (
        -- The grade may have moved on since it was compared, and may yet move back.
        UPDATE announced a SET grade = (t.body ->> 'grade')::numeric, is_pending = (t.body -> 'pending')::boolean
        FROM taken t WHERE (a.webhook_id, a.student_id, a.assignment_id) = (t.webhook_id, t.student_id, t.assignment_id))
    SELECT array_agg(jsonb_build_object(
               'ticket', jsonb_build_object('kind', 'webhook', 'id', t.id), 'url', w.url, 'body', t.body::text, 'most', 0,
               'headers', ARRAY['Content-Type: application/json',
                                'Gradespool-Signature: ' || webhook_signature(w.secret, t.body::text)]) ORDER BY t.id)
    FROM taken t JOIN webhooks w ON w.id = t.webhook_id
$$;

-- `failure` is null if it arrived.
CREATE FUNCTION webhook_end(delivery bigint, failure text) RETURNS void LANGUAGE sql AS $$
    DELETE FROM outbox WHERE id = delivery AND failure IS NULL;
    UPDATE outbox SET last_error = failure, taken_at = NULL WHERE id = delivery;
$$;
