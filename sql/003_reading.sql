-- The one place that decides what a student may see. Results are stored whole and filtered when read.

-- A report's `visibilities` names those of its own keys that have one, as a test has.
CREATE FUNCTION student_report(report jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    unseen text[] := ARRAY(SELECT key FROM jsonb_each_text('{"log": "hidden", "results": "hidden"}'
                                                           || coalesce(report -> 'visibilities', '{}'))
                           WHERE value <> 'visible');
    shown record;
BEGIN
    SELECT coalesce(jsonb_agg(test ORDER BY place), '[]') AS tests, count(*) AS count,
           coalesce(sum((test -> 'score')::numeric), 0) AS score,
           coalesce(sum((test -> 'max_score')::numeric), 0) AS max_score
    INTO shown
    FROM jsonb_array_elements(report -> 'tests') WITH ORDINALITY AS t (test, place)
    WHERE coalesce(test ->> 'visibility', 'visible') = 'visible';
    IF shown.count = jsonb_array_length(report -> 'tests') AND NOT 'score' = ANY (unseen) THEN
        RETURN report - unseen;
    END IF;
    RETURN report - unseen || jsonb_build_object('tests', shown.tests, 'score', shown.score, 'max_score', shown.max_score,
                                                 'withheld', jsonb_array_length(report -> 'tests') - shown.count);
END $$;

-- Null where there is no score, or nothing to score out of.
CREATE FUNCTION percentage(score numeric, max_score numeric) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN trim_scale(round(100 * score / nullif(max_score, 0), 4));

CREATE FUNCTION rfc3339(moment timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"');

-- The API's job object, less the texts that are rendered from its report.
CREATE FUNCTION job_of(submission submissions, for_staff boolean) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    last_run bigint := (SELECT max(r.id) FROM runs r WHERE r.submission_id = submission.id);
    result results;
    entry queue;
    report jsonb;
    job jsonb := jsonb_build_object(
        'id', submission.job_id, 'filename', submission.filename, 'size', submission.size,
        'username', submission.username, 'mode', submission.mode, 'created_at', rfc3339(submission.received_at),
        'assignment_id', (SELECT a.name FROM assignments a WHERE a.id = submission.assignment_id));
BEGIN
    SELECT * INTO result FROM results r WHERE r.run_id = last_run;
    IF FOUND THEN
        report := CASE WHEN for_staff THEN result.report ELSE student_report(result.report) END
                  || CASE WHEN submission.mode = 'check' THEN '{"check": true}'::jsonb ELSE '{}' END;
        RETURN job || jsonb_build_object(
            'status', result.status, 'updated_at', rfc3339(result.finished_at), 'report', report,
            'result', jsonb_build_object(
                'score', CASE WHEN result.counts THEN percentage((report ->> 'score')::numeric, (report ->> 'max_score')::numeric) END,
                'counts', result.counts,
                'provisional', report ? 'withheld'));
    END IF;

    SELECT * INTO STRICT entry FROM queue q WHERE q.run_id = last_run;
    IF entry.worker_id IS NOT NULL THEN
        RETURN job || jsonb_strip_nulls(jsonb_build_object(
            'status', 'processing', 'updated_at', rfc3339(entry.claimed_at), 'progress', entry.progress));
    END IF;
    RETURN job || jsonb_build_object(
        'status', 'queued', 'updated_at', rfc3339(submission.received_at),
        'queue_position', (SELECT count(*) FROM queue q WHERE q.worker_id IS NULL
                           AND (q.priority, q.turn, q.id) <= (entry.priority, entry.turn, entry.id)));
END $$;

CREATE VIEW audit_trail AS
SELECT l.id, l.at, l.actor, l.action, c.name AS course,
       coalesce(a.name, l.detail ->> 'assignment') AS assignment, s.username, s.job_id,
       encode(s.upload_sha256, 'hex') AS upload_sha256, coalesce(k.name, l.detail ->> 'key') AS key_name, l.detail
FROM audit_log l
LEFT JOIN courses c ON c.id = l.course_id
LEFT JOIN submissions s ON s.id = l.submission_id
LEFT JOIN assignments a ON a.id = s.assignment_id
LEFT JOIN api_keys k ON k.id = s.key_id;

-- Every run, with who sent which bytes when, and what judged them.
CREATE VIEW run_history AS
SELECT s.job_id, c.name AS course, a.name AS assignment, s.username, k.name AS key_name, s.received_at,
       s.filename, encode(s.upload_sha256, 'hex') AS upload_sha256, r.id AS run_id, v.number AS version,
       encode(v.bundle_sha256, 'hex') AS bundle_sha256, x.image, x.node, x.started_at, x.finished_at,
       s.mode, x.status, x.fault, x.counts, x.score, x.max_score, x.report
FROM submissions s
JOIN assignments a ON a.id = s.assignment_id
JOIN courses c ON c.id = a.course_id
JOIN api_keys k ON k.id = s.key_id
JOIN runs r ON r.submission_id = s.id
JOIN versions v ON v.id = r.version_id
LEFT JOIN results x ON x.run_id = r.id;
