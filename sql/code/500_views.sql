-- What auditors and admins read. No view has a secret, an assignment's files or an upload.

CREATE VIEW audit_trail AS
SELECT l.id, l.at, l.actor, l.login, l.action, c.name AS course, a.name AS assignment, l.username, s.job_id,
       encode(s.upload_sha256, 'hex') AS upload_sha256,
       coalesce(k.name, CASE WHEN l.action ~ '^key_|^refused' THEN l.detail ->> 'name' END,
                substring(l.actor FROM '^key:(.*)')) AS key_name,
       l.detail, l.erased_sha256 IS NOT NULL AS is_erased, l.detail ->> 'by' AS person
FROM audit_log l
LEFT JOIN courses c ON c.id = l.course_id
LEFT JOIN assignments a ON a.id = l.assignment_id
LEFT JOIN submissions s ON s.id = l.submission_id
LEFT JOIN api_keys k ON k.id = s.key_id;

-- Every run, with who sent which bytes when, and what judged them.
CREATE VIEW run_history AS
SELECT s.job_id, c.name AS course, a.name AS assignment, p.username, k.name AS key_name, s.address, s.received_at,
       s.filename, encode(s.upload_sha256, 'hex') AS upload_sha256, s.stored_sha256 IS NULL AS is_expired, r.id AS run_id,
       r.regrade_id, coalesce(g.is_trial, false) AS is_dry_run, v.number AS version,
       encode(v.bundle_sha256, 'hex') AS bundle_sha256, x.image, x.node, x.started_at, x.finished_at,
       s.mode, x.status, x.fault, x.counts, x.score, x.max_score,
       r.id IN (SELECT run_id FROM standing(s.id)) AS stands, x.report,
       ARRAY(SELECT m.username FROM owners o JOIN students m ON m.id = o.student_id
             WHERE o.submission_id = s.id ORDER BY 1) AS owners
FROM submissions s
JOIN assignments a ON a.id = s.assignment_id
JOIN courses c ON c.id = a.course_id
LEFT JOIN students p ON p.id = s.sender_id
JOIN api_keys k ON k.id = s.key_id
JOIN runs r ON r.submission_id = s.id
JOIN versions v ON v.id = r.version_id
LEFT JOIN regrades g ON g.id = r.regrade_id
LEFT JOIN results x ON x.run_id = r.id;

-- Name the course, or every course is worked out.
CREATE VIEW gradebook AS
SELECT c.name AS course, (SELECT a.name FROM assignments a WHERE a.id = g.assignment_id) AS assignment, g.username, g.grade,
       (SELECT s.job_id FROM submissions s WHERE s.id = g.submission_id) AS job_id, g.received_at, g.raw_score, g.days_late,
       coalesce(g.late_days_used, 0) AS late_days_used, g.penalty, coalesce(g.attempts, 0) AS attempts,
       (SELECT o.reason FROM overrides o
        WHERE (o.assignment_id, o.student_id) = (g.assignment_id, g.student_id)) AS override_reason,
       coalesce(g.is_pending, false) AS is_pending,
       (SELECT p.name FROM students p WHERE p.id = g.student_id) AS name, g.adjustment,
       (SELECT j.comment FROM adjustments j
        WHERE (j.assignment_id, j.student_id) = (g.assignment_id, g.student_id)) AS adjustment_comment
-- Not by `class_grades`, since a site that has granted this view has granted only `grades` with it.
FROM courses c, LATERAL (SELECT * FROM grades(c.id, NULL, NULL, false)
                         FULL JOIN (SELECT * FROM expected_grades e WHERE e.course_id = c.id) expected
                         USING (assignment_id, student_id, username)) g;

-- Everybody whom a course knows, on its roster or not.
CREATE VIEW people AS
SELECT c.name AS course, p.username, p.name, p.email, p.sis_id AS id, p.section, p.role, p.is_listed
FROM students p JOIN courses c ON c.id = p.course_id;

CREATE VIEW teams AS
SELECT c.name AS course, a.name AS assignment, m.team, p.username
FROM team_members m JOIN assignments a ON a.id = m.assignment_id JOIN courses c ON c.id = a.course_id
JOIN students p ON p.id = m.student_id;

-- What a grader noticed, for a person to look at. A run that does not stand may have one too.
CREATE VIEW flags AS
SELECT l.at, c.name AS course, a.name AS assignment, l.username, s.job_id, (l.detail -> 'run')::bigint AS run_id,
       l.detail ->> 'kind' AS kind, l.detail ->> 'text' AS text
FROM audit_log l JOIN courses c ON c.id = l.course_id JOIN assignments a ON a.id = l.assignment_id
JOIN submissions s ON s.id = l.submission_id
WHERE l.action = 'flagged';

CREATE VIEW policies AS
SELECT c.name AS course, a.name AS assignment, a.enabled, v.number AS version, c.time_zone, a.open_at, a.due_at, a.close_at,
       a.grace, a.late_percent, a.late_per, a.late_most, c.late_days, a.attempts, a.cooldown, a.takes_checks, a.counts,
       a.released, c.keep_uploads
FROM assignments a JOIN courses c ON c.id = a.course_id LEFT JOIN versions v ON v.id = a.live_version_id;

CREATE VIEW student_terms AS
SELECT c.name AS course, a.name AS assignment, p.username, t.due_at, t.close_at, t.attempts, e.reason
FROM extended t JOIN extensions e USING (assignment_id, student_id) JOIN assignments a ON a.id = t.assignment_id
JOIN courses c ON c.id = a.course_id JOIN students p ON p.id = t.student_id;

CREATE VIEW keys AS
SELECT k.name, k.role, c.name AS course,
       CASE WHEN k.revoked_at IS NOT NULL THEN 'revoked' WHEN k.expires_at <= now() THEN 'expired'
            WHEN k.replaced_at IS NOT NULL THEN 'overlapping' ELSE 'current' END AS state,
       k.created_at, k.expires_at, k.revoked_at, u.used_at AS last_used_at
FROM api_keys k JOIN courses c ON c.id = k.course_id LEFT JOIN key_uses u ON u.key_id = k.id;

CREATE VIEW refused_requests AS
SELECT d.first_at, d.last_at, d.count, c.name AS course, a.name AS assignment, r.username, d.name AS key_name, d.address,
       d.route, d.status, d.reason
FROM (SELECT course_id, assignment_id, username, detail FROM pending_refusals
      UNION ALL
      SELECT course_id, assignment_id, username, detail FROM audit_log
      WHERE submission_id IS NULL AND action = 'refused' AND detail IS NOT NULL) r
LEFT JOIN courses c ON c.id = r.course_id LEFT JOIN assignments a ON a.id = r.assignment_id,
jsonb_to_record(r.detail) d (first_at timestamptz, last_at timestamptz, count bigint, name text, address text,
                             route text, status integer, reason text);

-- Submissions, owners and results that are not as the log recorded them. Somebody who can switch triggers off could do that.
CREATE VIEW discrepancies AS
SELECT l.id AS audit_id, s.job_id, 'submission' AS what
FROM (SELECT * FROM audit_log WHERE action = 'submitted' AND erased_sha256 IS NULL) l
FULL JOIN submissions s ON s.id = l.submission_id
LEFT JOIN students p ON p.id = s.sender_id
WHERE (l.assignment_id, l.username, l.detail ->> 'upload_sha256', l.detail ->> 'received_at', l.detail ->> 'mode')
      IS DISTINCT FROM (s.assignment_id, p.username, encode(s.upload_sha256, 'hex'), rfc3339(s.received_at), s.mode)
UNION ALL
SELECT l.id, (SELECT s.job_id FROM submissions s WHERE s.id = submission_id), 'owner'
FROM (SELECT id, submission_id, username FROM audit_log
      WHERE action IN ('submitted', 'owner_added') AND erased_sha256 IS NULL) l
FULL JOIN (SELECT o.submission_id, p.username, p.id AS student_id FROM owners o JOIN students p ON p.id = o.student_id) o
    USING (submission_id, username)
WHERE l.id IS NULL OR o.student_id IS NULL
UNION ALL
SELECT l.id, (SELECT s.job_id FROM submissions s WHERE s.id = submission_id), 'visible part'
FROM (SELECT * FROM audit_log WHERE action = 'visible_part_recorded' AND erased_sha256 IS NULL) l
FULL JOIN visible_parts v USING (submission_id)
WHERE ((l.detail -> 'counts')::boolean, l.detail ->> 'report_sha256') IS DISTINCT FROM (v.counts, report_sha256(v.report))
UNION ALL
SELECT l.id, (SELECT s.job_id FROM submissions s WHERE s.id = coalesce(l.submission_id, x.submission_id)), 'result'
FROM (SELECT * FROM audit_log WHERE action IN ('result_recorded', 'cancelled') AND erased_sha256 IS NULL) l
FULL JOIN results x ON x.run_id = (l.detail -> 'run')::bigint
WHERE (l.submission_id, l.detail ->> 'status', (l.detail -> 'score')::numeric, (l.detail -> 'max_score')::numeric,
       (l.detail -> 'counts')::boolean, l.detail ? 'dry_run', l.detail ->> 'report_sha256')
      IS DISTINCT FROM (x.submission_id, x.status, x.score, x.max_score, x.counts, x.is_trial, report_sha256(x.report));

-- The log's rows of a team's submission are erased with its sender, and cannot be compared any more.
CREATE VIEW audit_discrepancies AS
SELECT d.* FROM discrepancies d
WHERE d.audit_id IS NOT NULL OR d.what = 'owner'
   OR NOT EXISTS (SELECT FROM submissions s JOIN audit_log l ON l.submission_id = s.id
                  WHERE s.job_id = d.job_id AND s.sender_id IS NULL AND l.action = 'submitted' AND l.erased_sha256 IS NOT NULL);
