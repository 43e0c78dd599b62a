-- The programs call no `api_` or `worker_` function themselves. Each of those gets an entry point here, `call_NAME`,
-- which alone has the owner's rights. It takes the program's schema digest first, and for the API the caller's
-- credentials next, in place of the `caller`:
--
--     SELECT gradespool.call_api_status('SCHEMA DIGEST', '{"key_sha256": "…", "username": "sam"}', 'JOB');

-- The least role for each function of the API, and the scopes whose links may call it.
CREATE VIEW api_access (name, least_role, pages) AS VALUES
    ('api_authenticate',        'nobody',    '{report,upload,course,overview,staff}'::text[]),
    ('api_note_refusal',        'nobody',    '{report,upload,course,overview,staff}'),
    ('api_health',              'nobody',    '{}'),
    ('api_lti_register',        'nobody',    '{}'),
    ('api_lti_keys',            'nobody',    '{}'),
    ('api_lti_unsigned',        'nobody',    '{}'),
    ('api_lti_signed',          'nobody',    '{}'),
    ('api_lti_login',           'nobody',    '{}'),
    ('api_lti_expect',          'nobody',    '{}'),
    ('api_lti_may_fetch_keys',  'nobody',    '{}'),
    ('api_lti_keep_keys',       'nobody',    '{}'),
    ('api_lti_launch',          'nobody',    '{}'),
    ('api_lti_setup',           'nobody',    '{}'),
    ('api_lti_connect',         'nobody',    '{}'),
    ('api_lti_pick',            'nobody',    '{}'),
    ('api_lti_status',          'assistant', '{staff}'),
    ('api_lti_retry',           'assistant', '{staff}'),
    ('api_lti_change',          'staff',     '{staff}'),
    ('api_overview',            'monitor',   '{}'),
    ('api_metrics',             'monitor',   '{}'),
    ('api_assignments',         'student',   '{staff}'),
    ('api_submissions',         'student',   '{upload,course}'),
    ('api_student',             'student',   '{course,overview,staff}'),
    ('api_handouts',            'student',   '{upload,course,overview,staff}'),
    ('api_handout',             'student',   '{upload,course,overview,staff}'),
    ('api_status',              'student',   '{report,upload,course,overview,staff}'),
    ('api_job',                 'student',   '{report,upload,course,overview,staff}'),
    ('api_upload',              'student',   '{upload,course,overview,staff}'),
    ('api_leaderboard',         'student',   '{}'),
    ('api_begin_submit',        'sender',    '{upload,course}'),
    ('api_submit',              'sender',    '{upload,course}'),
    ('api_cancel',              'sender',    '{}'),
    ('api_upload_link',         'sender',    '{}'),
    ('api_course_link',         'sender',    '{}'),
    ('api_jobe_languages',      'student',   '{}'),
    ('api_jobe_file',           'sender',    '{}'),
    ('api_jobe_run',            'sender',    '{}'),
    ('api_overview_link',       'assistant', '{}'),
    ('api_staff_link',          'assistant', '{}'),
    ('api_assignment_overview', 'assistant', '{overview,staff}'),
    ('api_student_history',     'assistant', '{overview,staff}'),
    ('api_history',             'assistant', '{overview,staff}'),
    ('api_grades',              'assistant', '{overview,staff}'),
    ('api_uploads',             'assistant', '{overview,staff}'),
    ('api_gradebook',           'assistant', '{staff}'),
    ('api_gradebook_part',      'assistant', '{staff}'),
    ('api_roster',              'assistant', '{staff}'),
    ('api_teams',               'assistant', '{staff}'),
    ('api_extend',              'assistant', '{staff}'),
    ('api_adjust',              'assistant', '{staff}'),
    ('api_override',            'staff',     '{staff}'),
    ('api_release',             'staff',     '{staff}'),
    ('api_regrade',             'staff',     '{staff}'),
    ('api_regrade_status',      'staff',     '{staff}'),
    ('api_similar',             'staff',     '{staff}'),
    ('api_similar_start',       'staff',     '{staff}'),
    ('api_similar_pair',        'staff',     '{staff}'),
    ('api_hand_in',             'staff',     '{staff}'),
    ('api_publish',             'staff',     '{staff}'),
    ('api_version',             'staff',     '{staff}'),
    ('api_settings',            'staff',     '{staff}'),
    ('api_set_settings',        'staff',     '{staff}'),
    ('api_set_roster',          'staff',     '{staff}'),
    ('api_set_teams',           'staff',     '{staff}');

-- Reading that table also holds `migrate` off until the call has ended, and makes the call wait for a `migrate`.
CREATE FUNCTION schema_require(digest text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM loaded_schema s WHERE s.sha256 = digest;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'the program was built for another schema';
    END IF;
END $$;

DO $do$
DECLARE
    -- A plan is kept from when the queue was empty, and must still be the right one at a deadline.
    template constant text := $$
        CREATE FUNCTION %I(%s) RETURNS %s LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT
        SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
        AS $body$ BEGIN PERFORM schema_require($1); %s %I(%s); END $body$ $$;
    callee record;
    types text[];
    arguments text[];
    verb text;
BEGIN
    FOR callee IN
        SELECT p.*, a.least_role, a.pages, split_part(p.proname, '_', 1) AS program
        FROM pg_proc p LEFT JOIN api_access a ON a.name = p.proname
        WHERE p.pronamespace = 'gradespool'::regnamespace AND p.proname ~ '^(api|worker)_'
          -- sql/migrate/unload.sql has listed what the site made itself.
          AND (p.tableoid, p.oid) NOT IN (SELECT * FROM pg_temp.site_objects)
    LOOP
        types := string_to_array(oidvectortypes(callee.proargtypes), ', ');
        arguments := ARRAY(SELECT '$' || place + 1 FROM generate_series(1, callee.pronargs) place);
        IF callee.program = 'api' THEN
            IF callee.least_role IS NULL OR types[1] IS DISTINCT FROM 'caller' THEN
                RAISE EXCEPTION '% needs a row in api_access, and a caller as its first argument', callee.proname;
            END IF;
            types[1] := 'jsonb';
            arguments[1] := format('caller_admit($2, %L, %L)', callee.least_role, callee.pages);
        END IF;
        verb := CASE WHEN callee.proretset THEN 'RETURN QUERY SELECT * FROM'
                     WHEN callee.prorettype = 'void'::regtype THEN 'PERFORM'
                     ELSE 'RETURN' END;
        EXECUTE format(template, 'call_' || callee.proname, array_to_string('text'::text || types, ', '),
                       pg_get_function_result(callee.oid), verb, callee.proname, array_to_string(arguments, ', '));
        EXECUTE format('GRANT EXECUTE ON FUNCTION %I TO %I', 'call_' || callee.proname, 'gradespool_' || callee.program);
    END LOOP;
END $do$;
