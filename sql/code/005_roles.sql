-- These roles own nothing and cannot log in; people and programs get logins that are members of them.
-- The files of this folder are loaded in the order of their names, and the last two hold all the grants.

-- Nobody else may use a function or a view unless an admin says so: sql/migrate/finish.sql sees to that.
CREATE FUNCTION service_roles() RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN '{gradespool_api,gradespool_worker,gradespool_admin,gradespool_auditor,gradespool_scaler}'::text[];

DO $$
DECLARE
    role text;
BEGIN
    FOREACH role IN ARRAY service_roles() LOOP
        -- Roles belong to the cluster, which may hold another Gradespool database.
        IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role) THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', role);
        END IF;
    END LOOP;
END $$;
