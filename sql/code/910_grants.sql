-- Beside their entry points, the API and the workers may call only schema_digests, and they read no table.

GRANT USAGE ON SCHEMA gradespool TO gradespool_api, gradespool_worker, gradespool_admin, gradespool_auditor, gradespool_scaler;
GRANT EXECUTE ON FUNCTION schema_digests TO gradespool_api, gradespool_worker, gradespool_admin;

GRANT SELECT ON audit_trail, run_history, gradebook, policies, student_terms, keys, refused_requests, audit_discrepancies,
                flags, people, teams, audit_log, audit_seals, results, visible_parts
TO gradespool_auditor, gradespool_admin;
-- A view calls its functions with the rights of its reader.
GRANT EXECUTE ON FUNCTION audit_verify, audit_checkpoint, grades, standing, add_days, rfc3339, report_sha256
TO gradespool_auditor, gradespool_admin;

GRANT EXECUTE ON FUNCTION backlog TO gradespool_scaler, gradespool_admin;

GRANT SELECT ON webhook_failures, node_states TO gradespool_admin;
GRANT EXECUTE ON FUNCTION key_create, key_rotate, key_revoke, webhook_add, webhook_remove, webhook_resend, retention_set,
                          student_erase, audit_seal, node_drain, service_state, course_copied_from TO gradespool_admin;

GRANT SELECT ON platforms, undelivered_scores TO gradespool_admin;
GRANT EXECUTE ON FUNCTION lti_invite, lti_platform_add, lti_platform_allow, lti_platform_remove, lti_key_rotate
TO gradespool_admin;
