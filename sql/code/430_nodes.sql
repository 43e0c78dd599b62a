-- The nodes, as admins and an autoscaler see them.

CREATE VIEW node_states AS
SELECT n.name,
       CASE WHEN n.draining THEN CASE WHEN w.running > 0 THEN 'draining' ELSE 'drained' END
            WHEN w.live = 0 THEN 'silent' WHEN w.trouble IS NOT NULL THEN 'trouble' ELSE 'ready' END AS state,
       w.running, n.cores, w.memory AS memory_reserved, n.memory, n.labels, w.trouble, n.version, n.host_image, n.seen_at
FROM nodes n, LATERAL (
    SELECT count(*) FILTER (WHERE w.heartbeat_at > now() - w.lease) AS live, count(q.id) AS running,
           coalesce(sum(q.memory), 0) AS memory, min(w.trouble) AS trouble
    FROM workers w LEFT JOIN queue q ON q.worker_id = w.id WHERE w.node = n.name) w;

-- What waits for a kind of node of which none is ready.
CREATE VIEW stranded AS
SELECT labels, waiting FROM (SELECT q.labels, count(*) AS waiting FROM queue q WHERE q.worker_id IS NULL GROUP BY 1) q
WHERE NOT EXISTS (SELECT FROM ready_nodes n WHERE suits(n.labels, n.dedicated_to, q.labels));

-- A node that drains ends its runs and takes no more, even after a restart.
CREATE FUNCTION node_drain(node text, draining boolean DEFAULT true) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE nodes n SET draining = node_drain.draining WHERE n.name = node;
    PERFORM require(FOUND, 'there is no such node; gradectl nodes lists them');
    NOTIFY gradespool_work;
    RETURN (SELECT to_jsonb(n) FROM node_states n WHERE n.name = node);
END $$;

-- The cores that it would take to run at once all that waits or runs, and that a node with these labels could take.
CREATE FUNCTION backlog(labels text[] DEFAULT '{}') RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT (SELECT coalesce(sum(q.cores), 0) FROM queue q WHERE q.labels <@ backlog.labels)
           + (SELECT count(*) FROM jobe_runs r WHERE r.result IS NULL AND r.created_at > now() - interval '1 min')
$$;

CREATE FUNCTION unsealed_seconds() RETURNS numeric LANGUAGE sql STABLE AS $$
    SELECT coalesce(round(extract(epoch FROM now() - min(l.at))), 0)
    FROM audit_unsealed u, unnest(u.ids) gap, LATERAL (
        SELECT l.at FROM audit_log l WHERE l.id >= lower(gap) AND l.id < coalesce(upper(gap), 9223372036854775807)
        ORDER BY l.id LIMIT 1) l
$$;

-- For gradectl nodes and gradectl doctor.
CREATE FUNCTION service_state() RETURNS jsonb LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT jsonb_build_object(
        'nodes', (SELECT coalesce(jsonb_agg(to_jsonb(n) ORDER BY n.name), '[]') FROM node_states n),
        'stranded', (SELECT coalesce(jsonb_agg(to_jsonb(s)), '[]') FROM stranded s),
        'roles_without_login', ARRAY(
            SELECT role FROM unnest('{gradespool_api,gradespool_worker}'::text[]) role
            WHERE NOT EXISTS (SELECT FROM pg_roles r WHERE r.rolcanlogin AND NOT r.rolsuper AND pg_has_role(r.oid, role, 'usage'))),
        'speedups', (SELECT jsonb_object_agg(label[1], counts) FROM (
            SELECT label[1:1], jsonb_object_agg(label[2], value) AS counts
            FROM tallies, regexp_match(series, '^speedups_total\{name="(.*)",outcome="(.*)"') label
            WHERE label IS NOT NULL GROUP BY 1) each),
        'keys', (SELECT count(*) FROM current_keys), 'unsealed_seconds', unsealed_seconds(),
        'settings', (SELECT jsonb_object_agg(name, setting) FROM pg_settings
                     WHERE name IN ('fsync', 'autovacuum', 'full_page_writes')),
        'free_connections', current_setting('max_connections')::integer - (SELECT sum(numbackends) FROM pg_stat_database))
$$;

-- It stalls if a submit would.
CREATE FUNCTION api_health(who caller) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    PERFORM confirm_durable();
    RETURN '{"status": "ok"}';
END $$;
