-- A grade and the news of it are written in one transaction. A courier then delivers that at least once.

CREATE TABLE webhooks (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    course_id integer NOT NULL REFERENCES courses,
    url text NOT NULL CHECK (url ~ '^https?://[^[:space:]]+$'),
    secret text NOT NULL,  -- signing needs it whole; no service role can read it
    UNIQUE (course_id, url)
);

CREATE TABLE webhook_outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    webhook_id integer NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    submission_id bigint NOT NULL,
    event_id uuid NOT NULL DEFAULT gen_random_uuid(),
    created_at timestamptz NOT NULL DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    next_attempt_at timestamptz DEFAULT now(),  -- null once it is given up
    last_error text
);
CREATE INDEX webhook_outbox_due ON webhook_outbox (next_attempt_at) WHERE next_attempt_at IS NOT NULL;

CREATE FUNCTION webhook_add(url text, course text DEFAULT 'default') RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    secret text := 'gsw_' || random_secret();
    owner integer := (SELECT c.id FROM courses c WHERE c.name = course);
BEGIN
    IF owner IS NULL THEN
        RAISE EXCEPTION 'there is no course named %', course;
    END IF;
    INSERT INTO webhooks (course_id, url, secret) VALUES (owner, url, secret);
    PERFORM audit('sql:' || session_user, 'webhook_added', owner, NULL, jsonb_build_object('url', url));
    RETURN secret;
END $$;

CREATE FUNCTION webhook_remove(url text, course text DEFAULT 'default') RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    owner integer;
BEGIN
    DELETE FROM webhooks w USING courses c WHERE c.id = w.course_id AND c.name = course AND w.url = webhook_remove.url
    RETURNING c.id INTO owner;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'the course % has no webhook %', course, url;
    END IF;
    PERFORM audit('sql:' || session_user, 'webhook_removed', owner, NULL, jsonb_build_object('url', url));
END $$;

CREATE VIEW webhook_failures AS
SELECT o.id, c.name AS course, w.url, s.job_id, o.created_at, o.attempts, o.next_attempt_at, o.last_error
FROM webhook_outbox o JOIN webhooks w ON w.id = o.webhook_id JOIN courses c ON c.id = w.course_id
JOIN submissions s ON s.id = o.submission_id
WHERE o.last_error IS NOT NULL;

-- Tries one failure again now, or all of them. Returns how many.
CREATE FUNCTION webhook_resend(failure bigint DEFAULT NULL) RETURNS bigint
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    NOTIFY gradespool_webhooks;
    WITH again AS (UPDATE webhook_outbox SET attempts = 0, next_attempt_at = now()
                   WHERE last_error IS NOT NULL AND id = coalesce(failure, id) RETURNING 1)
    SELECT count(*) FROM again;
$$;

CREATE FUNCTION announce_grade() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO webhook_outbox (webhook_id, submission_id)
    SELECT w.id, s.id FROM runs r JOIN submissions s ON s.id = r.submission_id JOIN assignments a ON a.id = s.assignment_id
    JOIN webhooks w ON w.course_id = a.course_id WHERE r.id = NEW.run_id;
    IF FOUND THEN
        NOTIFY gradespool_webhooks;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER announce_grade AFTER INSERT ON results FOR EACH ROW WHEN (NEW.counts) EXECUTE FUNCTION announce_grade();

-- Taking a delivery books its next attempt, so one whose courier dies is simply tried again. The pauses double
-- from 15 s, and the thirteenth attempt, 17 hours on, is the last. The body is the job as it stands now, so
-- a late delivery never brings an older grade.
CREATE FUNCTION worker_webhooks_take(most integer) RETURNS jsonb
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    WITH taken AS (
        UPDATE webhook_outbox o SET attempts = o.attempts + 1, last_error = coalesce(o.last_error, CASE WHEN o.attempts > 0 THEN 'no answer' END),
               next_attempt_at = CASE WHEN o.attempts < 12 THEN now() + interval '15 s' * 2 ^ o.attempts END
        WHERE o.id IN (SELECT id FROM webhook_outbox WHERE next_attempt_at <= now() ORDER BY next_attempt_at
                       LIMIT most FOR UPDATE SKIP LOCKED)
        RETURNING o.*)
    SELECT jsonb_agg(jsonb_build_object(
        'id', t.id::text, 'url', w.url, 'body', body,
        'signature', 't=' || moment || ',v1=' || encode(hmac_sha256(convert_to(w.secret, 'UTF8'), moment || '.' || body), 'hex')))
    FROM taken t JOIN webhooks w ON w.id = t.webhook_id JOIN courses c ON c.id = w.course_id
    JOIN submissions s ON s.id = t.submission_id,
    LATERAL (SELECT extract(epoch FROM now())::bigint AS moment,
                    jsonb_build_object('id', t.event_id, 'event', 'grade', 'course', c.name,
                                       'job', job_of(s, false) - 'report')::text AS body) message
$$;

-- `failure` is null if it arrived.
CREATE FUNCTION worker_webhook_end(delivery bigint, failure text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    DELETE FROM webhook_outbox WHERE id = delivery AND failure IS NULL;
    UPDATE webhook_outbox SET last_error = failure WHERE id = delivery;
$$;
