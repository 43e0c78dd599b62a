-- Takes the code out of the database, so that tables can change and the code can be loaded afresh.

-- Each try is shorter than it takes to find a deadlock, and requests go on between tries.
DO $$
DECLARE
    patience constant interval := '10 s';
    give_up_at constant timestamptz := clock_timestamp() + patience;
    -- Those that calls read first come first, so that no new call starts while the others are locked.
    relations constant text := (
        SELECT string_agg(c.oid::regclass::text, ', '
                          ORDER BY array_position('{loaded_schema,api_keys,workers}', c.relname), c.oid)
        FROM pg_class c
        WHERE c.relnamespace = 'gradespool'::regnamespace AND c.relkind = 'r' AND pg_has_role(c.relowner, 'usage'));
    holders text;
BEGIN
    SET LOCAL lock_timeout = '400 ms';
    WHILE clock_timestamp() < give_up_at LOOP
        BEGIN
            EXECUTE 'LOCK ' || relations;
            PERFORM set_config('lock_timeout', extract(second FROM patience) || ' s', true);
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.4);
        END;
    END LOOP;
    SELECT string_agg(DISTINCT format('%s (process %s)', a.usename, a.pid), ', ') INTO holders
    FROM pg_locks l JOIN pg_class c ON c.oid = l.relation JOIN pg_stat_activity a ON a.pid = l.pid
    WHERE l.granted AND l.pid <> pg_backend_pid() AND a.datname = current_database()
      AND c.relnamespace = 'gradespool'::regnamespace;
    RAISE EXCEPTION 'the tables are still in use by %. Nothing was changed; try again when that has ended',
                    coalesce(holders, 'another session');
END $$;

-- Each function, view and composite type in the schema, whoever made it.
CREATE TEMP VIEW schema_objects (kind, name, signature, catalog, id, owner, rights) AS
SELECT 'function', p.proname, p.oid::regprocedure::text, p.tableoid, p.oid, p.proowner,
       coalesce(p.proacl, acldefault('f', p.proowner))
FROM pg_proc p WHERE p.pronamespace = 'gradespool'::regnamespace
UNION ALL
SELECT 'view', c.relname, c.relname, c.tableoid, c.oid, c.relowner, c.relacl
FROM pg_class c WHERE c.relnamespace = 'gradespool'::regnamespace AND c.relkind = 'v'
UNION ALL
SELECT 'type', c.relname, c.relname, 'pg_type'::regclass, c.reltype, c.relowner, NULL
FROM pg_class c WHERE c.relnamespace = 'gradespool'::regnamespace AND c.relkind = 'c';

CREATE TEMP TABLE old_code ON COMMIT DROP AS
SELECT * FROM schema_objects JOIN code_objects USING (kind, signature);

DO $$
DECLARE
    dependents text;
BEGIN
    WITH RECURSIVE ours (catalog, id) AS (
        SELECT catalog, id FROM old_code
        UNION
        SELECT t.tableoid, t.oid
        FROM pg_trigger t JOIN old_code f ON f.id = t.tgfoid JOIN pg_class c ON c.oid = t.tgrelid
        WHERE c.relnamespace = 'gradespool'::regnamespace
        UNION
        -- Their own parts, such as a view's rule and its row type.
        SELECT d.classid, d.objid FROM ours JOIN pg_depend d ON (d.refclassid, d.refobjid) = (ours.catalog, ours.id)
        WHERE d.deptype = 'i')
    SELECT string_agg(DISTINCT regexp_replace(o.type || ' ' || o.identity, '^rule "_RETURN" on', 'view'), ', ')
    INTO dependents
    FROM ours JOIN pg_depend d ON (d.refclassid, d.refobjid) = (ours.catalog, ours.id),
         pg_identify_object(d.classid, d.objid, d.objsubid) o
    WHERE (d.classid, d.objid) NOT IN (SELECT * FROM ours);
    IF dependents IS NOT NULL THEN
        RAISE EXCEPTION 'these of your own depend on views or functions that must be replaced: %. Nothing was changed; '
                        'save and drop them, migrate, and create them again', dependents;
    END IF;
END $$;

-- The rights that admins gave, on whole objects and on columns of views.
CREATE TEMP TABLE site_rights ON COMMIT DROP AS
SELECT o.kind, o.name, part.column_name, r.grantee, r.privilege_type, r.is_grantable, r.ordinality AS place,
       nullif(r.grantor, o.owner) AS delegate  -- who passed it on, if the owner did not give it
FROM old_code o,
     LATERAL (SELECT NULL, o.rights
              UNION ALL
              SELECT a.attname, a.attacl FROM pg_attribute a WHERE o.kind = 'view' AND a.attrelid = o.id
             ) part (column_name, rights),
     aclexplode(part.rights) WITH ORDINALITY r
WHERE r.grantee <> o.owner AND pg_get_userbyid(r.grantee) <> ALL (o.grantees)
  -- That everybody may call a function is PostgreSQL's default, and nobody's decision.
  AND NOT (o.kind = 'function' AND r.grantee = 0);

-- A right that is given again in another's name could not be withdrawn by whoever passed it on.
DO $$
DECLARE
    delegates text := (SELECT string_agg(DISTINCT pg_get_userbyid(delegate), ', ') FROM site_rights
                       WHERE NOT pg_has_role(session_user, delegate, 'member'));
BEGIN
    IF delegates IS NOT NULL THEN
        RAISE EXCEPTION 'rights that % passed on must be given again in that name. Nothing was changed; '
                        'migrate as a superuser, or as a member of that role', delegates;
    END IF;
END $$;

DO $$
DECLARE
    object record;
BEGIN
    -- Types last, since the signatures of functions name them.
    FOR object IN SELECT * FROM old_code ORDER BY array_position('{function,view,type}', kind) LOOP
        EXECUTE format('DROP %s IF EXISTS %s CASCADE', object.kind, object.signature);
    END LOOP;
END $$;

CREATE TEMP TABLE site_objects ON COMMIT DROP AS SELECT catalog, id FROM schema_objects;
