-- A courier's errands: requests as config/lib/outbound.h takes them, each with a `ticket` that comes back with its outcome.
-- Taking one books its next attempt, so one whose courier dies is simply tried again.

CREATE FUNCTION worker_errand_end(ticket jsonb, outcome jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    failure text := coalesce(outcome ->> 'refusal', failure_in_words(outcome));
    service lti_services;
BEGIN
    PERFORM outbox_lock();
    IF ticket ->> 'kind' = 'webhook' THEN
        PERFORM webhook_end((ticket -> 'id')::bigint, failure_of(outcome));
        RETURN;
    END IF;
    SELECT * INTO service FROM lti_services s
    WHERE (s.platform_id, s.name) = ((ticket -> 'platform')::integer, ticket ->> 'service') FOR UPDATE;
    PERFORM act_as('lti:' || p.name) FROM lti_platforms p WHERE p.id = service.platform_id;
    IF ticket ->> 'kind' = 'token' THEN
        PERFORM token_end(service, outcome);
    ELSIF ticket ->> 'kind' = 'score' THEN
        PERFORM service_note(service, ticket, outcome), score_end(ticket, outcome, failure);
    ELSE
        PERFORM service_note(service, ticket, outcome), roster_end(ticket, outcome, failure);
    END IF;
END $$;

CREATE FUNCTION platform_errands(most integer) RETURNS jsonb[] LANGUAGE plpgsql AS $$
DECLARE
    service lti_services;
    errands jsonb[] := '{}';
BEGIN
    FOR service IN
        SELECT * FROM lti_services s WHERE s.paused_until <= now() AND CASE s.name
            WHEN 'scores' THEN EXISTS (SELECT FROM score_outbox o
                                       WHERE o.platform_id = s.platform_id AND o.next_attempt_at <= now())
            ELSE EXISTS (SELECT FROM rosters_due d WHERE d.platform_id = s.platform_id) END
        ORDER BY random() FOR UPDATE
    LOOP
        EXIT WHEN cardinality(errands) >= most;
        IF service.token IS NULL OR service.token_expires_at <= now() THEN
            errands := errands || ARRAY(SELECT token_errands(service));
        ELSIF service.name = 'scores' THEN
            errands := errands || ARRAY(SELECT score_errands(service, most - cardinality(errands)));
        ELSE
            errands := errands || ARRAY(SELECT roster_errands(service));
        END IF;
    END LOOP;
    RETURN errands;
END $$;

CREATE FUNCTION worker_errands_take(most integer) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    errands jsonb[];
BEGIN
    PERFORM outbox_lock();
    PERFORM announce_noted();
    errands := platform_errands(most);
    errands := errands || webhook_errands(most - cardinality(errands));
    PERFORM worker_errand_end(e -> 'ticket', jsonb_build_object('refusal', e -> 'refusal'))
    FROM unnest(errands) e WHERE e ? 'refusal';
    RETURN (SELECT jsonb_agg(e) FROM unnest(errands) e WHERE NOT e ? 'refusal');
END $$;
