-- The first step of `gradectl migrate`. spool/migrate.c runs the steps of this folder, in one transaction.

SET LOCAL statement_timeout = 0;
-- A second `migrate` waits here, and then finds nothing to do.
SELECT pg_advisory_xact_lock(hashtext('gradespool migrate'));
DO $$
BEGIN
    -- IF NOT EXISTS would need the right to create one even then.
    IF to_regnamespace('gradespool') IS NULL THEN
        CREATE SCHEMA gradespool;
    END IF;
END $$;
SET LOCAL search_path = gradespool, pg_temp;
-- Functions run with their owner's rights, so they must not come to belong to a superuser who upgrades.
SELECT set_config('role', pg_get_userbyid(nspowner), true) FROM pg_namespace WHERE nspname = 'gradespool';

CREATE TABLE IF NOT EXISTS migrations (
    number integer PRIMARY KEY,
    sha256 text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- One row: the digest of all the migrations and all the code.
CREATE TABLE IF NOT EXISTS loaded_schema (sha256 text NOT NULL);

-- What sql/code/ made. Anything else in the schema is the site's own, and is never dropped.
CREATE TABLE IF NOT EXISTS code_objects (
    kind text NOT NULL CHECK (kind IN ('function', 'view', 'type')),
    signature text NOT NULL,
    grantees text[] NOT NULL  -- to whom sql/code/ granted it; any other right is an admin's gift
);
