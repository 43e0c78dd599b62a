-- Refused requests are counted, and enter the audit log when their hour is over.

-- Past so many kinds in an hour, a key's refusals are told apart by route and status alone.
CREATE FUNCTION api_note_refusal(who caller, route_name text, http_status integer, message text, assignment_name text,
                                 client_address text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    this_hour timestamptz := date_trunc('hour', now(), 'UTC');
    is_detailed boolean;
    noted refusal_counts;
BEGIN
    IF who.key_id IS NULL THEN
        is_detailed := (SELECT count(*) < 100 FROM refusal_counts r WHERE r.hour = this_hour AND r.key_id IS NULL);
    ELSE
        is_detailed := (SELECT count(*) < 2000 FROM refusal_counts r WHERE r.hour = this_hour AND r.key_id = who.key_id);
    END IF;
    IF is_detailed THEN
        noted.reason := left(message, 200);
        noted.assignment_id := (SELECT a.id FROM assignments a WHERE a.course_id = who.course_id AND a.name = assignment_name);
        noted.username := who.username;
        noted.address := left(client_address, 45);
    END IF;
    PERFORM set_config('synchronous_commit', 'off', true);
    INSERT INTO refusal_counts AS r (hour, key_id, route, status, reason, assignment_id, username, address)
    VALUES (this_hour, who.key_id, route_name, http_status, noted.reason, noted.assignment_id, noted.username, noted.address)
    ON CONFLICT (hour, key_id, route, status, reason, assignment_id, username, address)
    DO UPDATE SET count = r.count + 1, last_at = now();
    RETURN '{}';
END $$;

CREATE VIEW pending_refusals AS
SELECT r.hour, k.course_id, r.assignment_id, r.username, jsonb_strip_nulls(jsonb_build_object(
           'name', k.name, 'route', r.route, 'status', r.status, 'reason', r.reason, 'address', r.address, 'count', r.count,
           'first_at', rfc3339(r.first_at), 'last_at', rfc3339(r.last_at))) AS detail
FROM refusal_counts r LEFT JOIN api_keys k ON k.id = r.key_id;

CREATE FUNCTION audit_refusals() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    -- By then, no request of that hour is still being counted.
    over timestamptz := now() - interval '61 min';
BEGIN
    PERFORM audit('refused', r.course_id, r.assignment_id, NULL, r.username, r.detail) FROM pending_refusals r
    WHERE r.hour < over;
    DELETE FROM refusal_counts r WHERE r.hour < over;
END $$;
