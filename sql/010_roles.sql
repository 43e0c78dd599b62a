-- The service's roles own nothing and read no table: each may call the functions that carry its prefix.
-- They cannot log in. An admin makes logins that are members of them.

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA gradespool FROM PUBLIC;

DO $$
DECLARE
    prefix text;
    role text;
    callable regprocedure;
BEGIN
    FOREACH prefix IN ARRAY '{api,worker}'::text[] LOOP
        role := 'gradespool_' || prefix;
        -- Roles belong to the cluster, which may hold another Gradespool database.
        IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role) THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', role);
        END IF;
        EXECUTE format('GRANT USAGE ON SCHEMA gradespool TO %I', role);
        FOR callable IN SELECT p.oid FROM pg_proc p WHERE p.pronamespace = 'gradespool'::regnamespace
                        AND (starts_with(p.proname, prefix || '_') OR p.proname = 'schema_digests') LOOP
            EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %I', callable, role);
        END LOOP;
    END LOOP;
END $$;
