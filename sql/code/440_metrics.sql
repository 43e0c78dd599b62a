-- Prometheus metrics. Counters are added up as the audit log is sealed, which sees each event once, and keeps
-- both the counting and a hot row off the submit path.

CREATE VIEW histogram_bounds AS
SELECT unnest('{0.05,0.1,0.25,0.5,1,2.5,5,10,30,60,120,300,900,3600,Infinity}'::float8[]) AS bound;

CREATE FUNCTION bucket(histogram text, bound float8) RETURNS text LANGUAGE sql IMMUTABLE
RETURN histogram || '_bucket{le="' || replace(bound::text, 'Infinity', '+Inf') || '"}';

CREATE FUNCTION tally_sealed() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    WITH events AS (SELECT l.action, l.detail FROM audit_log l WHERE l.id = ANY (NEW.ids)),
    timings AS (
        SELECT histogram, greatest(extract(epoch FROM took), 0) AS seconds
        FROM events e JOIN results x ON x.run_id = (e.detail -> 'run')::bigint JOIN runs r ON r.id = x.run_id
        LEFT JOIN visible_parts v ON v.run_id = r.id,
        LATERAL (VALUES
            ('wait_seconds', CASE WHEN r.regrade_id IS NULL THEN coalesce(v.started_at, x.started_at) - r.created_at END),
            ('grading_seconds', x.finished_at - x.started_at + coalesce(v.finished_at - v.started_at, '0'))
        ) t (histogram, took)
        WHERE e.action = 'result_recorded' AND took IS NOT NULL),
    rises (series, value) AS (
        SELECT CASE action WHEN 'submitted' THEN 'submissions_total' WHEN 'claim_lost' THEN 'claims_lost_total'
                           WHEN 'result_recorded'
                             THEN format('results_total{fault="%s"}', coalesce(detail ->> 'fault', 'none')) END,
               count(*) FROM events GROUP BY 1
        UNION ALL SELECT bucket(histogram, bound), count(*) FROM timings
        JOIN histogram_bounds ON seconds <= bound GROUP BY histogram, bound
        UNION ALL SELECT histogram || '_sum', sum(seconds) FROM timings GROUP BY histogram
        UNION ALL SELECT histogram || '_count', count(*) FROM timings GROUP BY histogram)
    UPDATE tallies t SET value = t.value + r.value FROM rises r WHERE r.series = t.series;
    RETURN NULL;
END $$;
CREATE TRIGGER tally AFTER INSERT ON audit_seals FOR EACH ROW EXECUTE FUNCTION tally_sealed();

CREATE VIEW series AS
SELECT series, value, place FROM tallies
UNION ALL SELECT format('queue_waiting{kind="%s"}', kind),
                 (SELECT count(*) FROM queue q WHERE q.worker_id IS NULL AND q.priority = place - 1), place
          FROM unnest('{version,submission,withheld,regrade}'::text[]) WITH ORDINALITY k (kind, place)
UNION ALL SELECT 'queue_running', count(*), 0 FROM queue WHERE worker_id IS NOT NULL
UNION ALL SELECT 'queue_oldest_seconds', coalesce(round(extract(epoch FROM now() - min(queued_at))), 0), 0
          FROM queue WHERE worker_id IS NULL AND priority = 1 AND NOT gave_way
UNION ALL SELECT 'queue_stranded', coalesce(sum(waiting), 0), 0 FROM stranded
UNION ALL SELECT format('nodes{state="%s"}', kind), (SELECT count(*) FROM node_states n WHERE n.state = kind), place
          FROM unnest('{ready,draining,drained,trouble,silent}'::text[]) WITH ORDINALITY k (kind, place)
UNION ALL SELECT 'ready_cores', coalesce(sum(cores), 0), 0 FROM ready_nodes
UNION ALL SELECT 'webhooks_failing', count(*), 0 FROM webhook_outbox WHERE last_error IS NOT NULL
UNION ALL SELECT 'scores_undelivered', count(*), 0 FROM outbox
          WHERE activity_id IS NOT NULL AND (last_error IS NOT NULL OR created_at < now() - interval '5 min')
UNION ALL SELECT 'audit_unsealed_seconds', unsealed_seconds(), 0;

CREATE FUNCTION api_metrics(who caller) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_build_object('text', string_agg(text, '' ORDER BY name)) FROM (
        SELECT name, format(E'# HELP gradespool_%1$s %2$s\n# TYPE gradespool_%1$s %3$s\n', name, help, type)
                     || string_agg(format(E'gradespool_%s %s\n', series, value), '' ORDER BY place) AS text
        FROM (VALUES ('submissions_total', 'counter', 'Submissions received.'),
                     ('results_total', 'counter', 'Runs ended, by whose fault they failed.'),
                     ('claims_lost_total', 'counter', 'Runs that a worker gave back or lost.'),
                     ('speedups_total', 'counter', 'Steps that a speed-up could have served, by whether it did.'),
                     ('wait_seconds', 'histogram', 'From a submission to the start of its run.'),
                     ('grading_seconds', 'histogram', 'From the start of a run to its result.'),
                     ('queue_waiting', 'gauge', 'What waits for a worker.'),
                     ('queue_running', 'gauge', 'What workers hold.'),
                     ('queue_oldest_seconds', 'gauge', 'The longest that a submission has been waiting.'),
                     ('queue_stranded', 'gauge', 'What waits, and suits no node that is ready.'),
                     ('nodes', 'gauge', 'Nodes in each state.'),
                     ('ready_cores', 'gauge', 'Cores of the nodes that take runs.'),
                     ('webhooks_failing', 'gauge', 'Deliveries whose last attempt failed.'),
                     ('scores_undelivered', 'gauge', 'Scores for LTI platforms that have failed, or waited five minutes.'),
                     ('audit_unsealed_seconds', 'gauge', 'The age of the oldest audit row that is not sealed.')
             ) m (name, type, help)
        JOIN series s ON starts_with(s.series, m.name) GROUP BY name, type, help) families);
END $$;
