-- These roles own nothing and cannot log in; people and programs get logins that are members of them. The API
-- and the workers read no table, and each may call the functions that carry its prefix.

-- Nobody else may use a function or a view unless an admin says so: sql/migrate/finish.sql sees to that.
CREATE FUNCTION service_roles() RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN '{gradespool_api,gradespool_worker,gradespool_admin,gradespool_auditor,gradespool_scaler}'::text[];

DO $$
DECLARE
    prefix text;
    role text;
    callable regprocedure;
BEGIN
    FOREACH prefix IN ARRAY '{api,worker,admin,auditor,scaler}'::text[] LOOP
        role := 'gradespool_' || prefix;
        -- Roles belong to the cluster, which may hold another Gradespool database.
        IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role) THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', role);
        END IF;
        EXECUTE format('GRANT USAGE ON SCHEMA gradespool TO %I', role);
        FOR callable IN SELECT p.oid FROM pg_proc p
        WHERE p.pronamespace = 'gradespool'::regnamespace AND prefix IN ('api', 'worker')
                        AND (starts_with(p.proname, prefix || '_') OR p.proname = 'schema_digests') LOOP
            EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %I', callable, role);
            -- A plan is kept from when the queue was empty, and must still be the right one at a deadline.
            EXECUTE format('ALTER FUNCTION %s SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off', callable);
        END LOOP;
    END LOOP;
END $$;

GRANT SELECT ON audit_trail, run_history, gradebook, policies, student_terms, keys, refused_requests, audit_discrepancies,
                audit_log, audit_seals, results TO gradespool_auditor, gradespool_admin;
-- A view calls its functions with the rights of its reader.
GRANT EXECUTE ON FUNCTION audit_verify, audit_checkpoint, grades, standing, add_days, rfc3339, report_sha256
TO gradespool_auditor, gradespool_admin;

GRANT EXECUTE ON FUNCTION backlog TO gradespool_scaler, gradespool_admin;

GRANT SELECT ON webhook_failures, node_states TO gradespool_admin;
GRANT EXECUTE ON FUNCTION key_create, key_rotate, key_revoke, webhook_add, webhook_remove, webhook_resend, retention_set,
                          student_erase, audit_seal, node_drain, service_state, schema_digests TO gradespool_admin;
