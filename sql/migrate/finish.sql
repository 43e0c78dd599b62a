-- Once the code is loaded: notes what it made, and settles who may use that.

CREATE TEMP VIEW new_code AS SELECT * FROM schema_objects WHERE (catalog, id) NOT IN (SELECT * FROM site_objects);

DO $$
DECLARE
    owner constant text := current_user;
    each record;
BEGIN
    -- PostgreSQL lets everybody call a new function, and a site may have default privileges of its own.
    -- Only what sql/code/ granted to its own roles stays.
    FOR each IN SELECT DISTINCT o.kind, o.signature, r.grantee FROM new_code o, aclexplode(o.rights) r
                WHERE r.grantee <> o.owner AND pg_get_userbyid(r.grantee) <> ALL (service_roles()) LOOP
        EXECUTE format('REVOKE ALL ON %s %s FROM %s', CASE each.kind WHEN 'view' THEN 'TABLE' ELSE each.kind END,
                       each.signature, CASE each.grantee WHEN 0 THEN 'PUBLIC' ELSE each.grantee::regrole::text END);
    END LOOP;

    DELETE FROM code_objects;
    INSERT INTO code_objects
    SELECT o.kind, o.signature,
           ARRAY(SELECT DISTINCT pg_get_userbyid(r.grantee) FROM aclexplode(o.rights) r WHERE r.grantee <> o.owner)
    FROM new_code o;

    -- By name, since a function's arguments may have changed. A right is passed on after it is received.
    FOR each IN SELECT r.*, o.signature FROM site_rights r JOIN new_code o USING (kind, name)
                ORDER BY r.delegate IS NOT NULL, r.column_name IS NOT NULL, r.place LOOP
        PERFORM set_config('role', coalesce((SELECT rolname FROM pg_roles WHERE oid = each.delegate), owner), true);
        EXECUTE format('GRANT %s %s ON %s %s TO %s %s', each.privilege_type, '(' || quote_ident(each.column_name) || ')',
                       CASE each.kind WHEN 'view' THEN 'TABLE' ELSE each.kind END, each.signature,
                       CASE each.grantee WHEN 0 THEN 'PUBLIC' ELSE each.grantee::regrole::text END,
                       CASE WHEN each.is_grantable THEN 'WITH GRANT OPTION' END);
    END LOOP;
    PERFORM set_config('role', owner, true);
END $$;

DROP VIEW schema_objects CASCADE;
