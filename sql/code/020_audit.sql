-- The audit log. Triggers write it, so a change made by hand is recorded like any other, in its own transaction.

CREATE FUNCTION act_as(actor text) RETURNS text LANGUAGE sql RETURN set_config('gradespool.actor', actor, true);

CREATE FUNCTION audit(action text, course_id integer, assignment_id integer, submission_id bigint, username text,
                      detail jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    actor text := nullif(current_setting('gradespool.actor', true), '');
    person text := nullif(current_setting('gradespool.person', true), '');
BEGIN
    -- Anybody can set that, so only the service's own logins are believed.
    IF actor IS NULL OR NOT (pg_has_role(session_user, 'gradespool_api', 'member')
                             OR pg_has_role(session_user, 'gradespool_worker', 'member')) THEN
        actor := 'sql:' || session_user;
    ELSIF person IS NOT NULL THEN
        detail := detail || jsonb_build_object('by', person);
    END IF;
    INSERT INTO audit_log (actor, action, course_id, assignment_id, submission_id, username, detail)
    VALUES (actor, action, course_id, assignment_id, submission_id, username, detail);
END $$;

CREATE FUNCTION audit_submission(action text, submission bigint, detail jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM audit(action, a.course_id, a.id, s.id, username_of(s.sender_id), jsonb_strip_nulls(detail))
    FROM submissions s JOIN assignments a ON a.id = s.assignment_id WHERE s.id = submission;
END $$;

-- A row as the log shows it, in which a secret is only a sign that it has changed.
CREATE FUNCTION audited_fields(fields jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN (SELECT coalesce(jsonb_object_agg(key, CASE
                   WHEN key IN ('secret', 'secret_sha256', 'url', 'options', 'log') THEN '"not shown"'
                   WHEN key LIKE '%sha256' THEN to_jsonb(substr(value #>> '{}', 3))
                   ELSE value END), '{}')
        FROM jsonb_each(fields) WHERE key NOT IN ('course_id', 'assignment_id', 'student_id', 'created_at'));

-- Records what is new under its own keys, and what was before under `was`. Its argument is the action.
CREATE FUNCTION audit_change() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT SET timezone = 'UTC' SET intervalstyle = 'postgres' SET bytea_output = 'hex' AS $$
DECLARE
    new_row jsonb := to_jsonb(NEW);
    old_row jsonb := to_jsonb(OLD);
    subject jsonb := coalesce(new_row, old_row);
    same text[] := ARRAY(SELECT key FROM jsonb_each(subject)
                         WHERE coalesce(new_row -> key, 'null') = coalesce(old_row -> key, 'null'));
    assignment integer := subject -> CASE TG_TABLE_NAME WHEN 'assignments' THEN 'id' ELSE 'assignment_id' END;
    course integer := subject -> CASE TG_TABLE_NAME WHEN 'courses' THEN 'id' ELSE 'course_id' END;
    student integer := subject -> CASE TG_TABLE_NAME WHEN 'students' THEN 'id' ELSE 'student_id' END #>> '{}';
    detail jsonb;
BEGIN
    IF new_row = old_row THEN
        RETURN NULL;
    END IF;
    course := coalesce(course, (SELECT a.course_id FROM assignments a WHERE a.id = assignment));
    detail := jsonb_strip_nulls(jsonb_build_object('name', subject -> 'name', 'number', subject -> 'number'));
    detail := detail || audited_fields(new_row - same);
    IF old_row IS NOT NULL THEN
        detail := detail || jsonb_build_object('was', audited_fields(old_row - same));
    END IF;
    PERFORM audit(TG_ARGV[0], course, assignment, NULL, username_of(student), detail);
    RETURN NULL;
END $$;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'TRUNCATE' AND current_setting('gradespool.erasing', true) = pg_current_xact_id()::text THEN
        RETURN OLD;
    END IF;
    RAISE EXCEPTION 'rows of % cannot be changed or removed this way', TG_TABLE_NAME;
END $$;

-- Names the action for each kind of change. Where the name is null, the table has triggers of its own.
CREATE FUNCTION audit_table(audited regclass, added text, changed text, removed text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    event record;
BEGIN
    FOR event IN SELECT * FROM unnest('{INSERT,UPDATE,DELETE}'::text[], ARRAY[added, changed, removed]) e (kind, action)
                 WHERE action IS NOT NULL LOOP
        EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s FOR EACH ROW EXECUTE FUNCTION audit_change(%L)',
                       lower(event.kind) || '_audited', event.kind, audited, event.action);
    END LOOP;
    EXECUTE format('CREATE TRIGGER never_emptied BEFORE TRUNCATE ON %s EXECUTE FUNCTION refuse_change()', audited);
END $$;

SELECT audit_table('courses', 'course_created', 'course_changed', 'course_removed'),
       audit_table('assignments', 'assignment_created', NULL, 'assignment_removed'),
       audit_table('versions', 'version_uploaded', NULL, 'version_removed'),
       audit_table('extensions', 'extension_granted', 'extension_changed', 'extension_removed'),
       audit_table('overrides', 'override_set', 'override_changed', 'override_removed'),
       audit_table('adjustments', 'adjustment_set', 'adjustment_changed', 'adjustment_removed'),
       audit_table('team_members', 'team_joined', 'team_changed', 'team_left'),
       audit_table('students', NULL, 'roster_changed', NULL),
       audit_table('regrades', 'regrade_started', 'regrade_changed', 'regrade_removed'),
       audit_table('api_keys', NULL, NULL, 'key_removed'),
       audit_table('queue', NULL, NULL, NULL);

CREATE TRIGGER created AFTER INSERT ON api_keys FOR EACH ROW WHEN (NEW.replaces IS NULL)
EXECUTE FUNCTION audit_change('key_created');
CREATE TRIGGER rotated AFTER INSERT ON api_keys FOR EACH ROW WHEN (NEW.replaces IS NOT NULL)
EXECUTE FUNCTION audit_change('key_rotated');
CREATE TRIGGER revoked AFTER UPDATE ON api_keys FOR EACH ROW WHEN (OLD.revoked_at IS NULL AND NEW.revoked_at IS NOT NULL)
EXECUTE FUNCTION audit_change('key_revoked');
CREATE TRIGGER changed AFTER UPDATE ON api_keys FOR EACH ROW WHEN (OLD.revoked_at IS NOT NULL OR NEW.revoked_at IS NULL)
EXECUTE FUNCTION audit_change('key_changed');

CREATE TRIGGER drained AFTER UPDATE OF draining ON nodes FOR EACH ROW EXECUTE FUNCTION audit_change('node_changed');

CREATE TRIGGER ready AFTER UPDATE ON versions FOR EACH ROW WHEN (OLD.state = 'preparing' AND NEW.state = 'ready')
EXECUTE FUNCTION audit_change('version_ready');
CREATE TRIGGER failed AFTER UPDATE ON versions FOR EACH ROW WHEN (OLD.state = 'preparing' AND NEW.state = 'failed')
EXECUTE FUNCTION audit_change('version_failed');
CREATE TRIGGER changed AFTER UPDATE ON versions FOR EACH ROW WHEN (OLD.state <> 'preparing' OR NEW.state = 'preparing')
EXECUTE FUNCTION audit_change('version_changed');

CREATE TRIGGER published AFTER UPDATE ON assignments FOR EACH ROW
  WHEN (OLD.live_version_id IS DISTINCT FROM NEW.live_version_id)
EXECUTE FUNCTION audit_change('published');
CREATE TRIGGER changed AFTER UPDATE ON assignments FOR EACH ROW
  WHEN (OLD.live_version_id IS NOT DISTINCT FROM NEW.live_version_id)
EXECUTE FUNCTION audit_change('policy_changed');

CREATE FUNCTION report_sha256(report jsonb) RETURNS text LANGUAGE sql STABLE
RETURN encode(sha256(convert_to(report::text, 'UTF8')), 'hex');

-- The events of every submission have triggers of their own, which are made for speed.

CREATE FUNCTION audit_submitted() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    detail jsonb := jsonb_build_object('upload_sha256', encode(NEW.upload_sha256, 'hex'), 'mode', NEW.mode,
                                       'received_at', rfc3339(NEW.received_at), 'address', NEW.address);
BEGIN
    PERFORM audit('submitted', p.course_id, NEW.assignment_id, NEW.id, p.username, jsonb_strip_nulls(detail))
    FROM students p WHERE p.id = NEW.sender_id;
    RETURN NULL;
END $$;
CREATE TRIGGER audited AFTER INSERT ON submissions FOR EACH ROW EXECUTE FUNCTION audit_submitted();

-- That the sender is an owner goes without saying.
CREATE FUNCTION audit_owner() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM FROM submissions s WHERE s.id = NEW.submission_id AND s.sender_id = NEW.student_id;
    IF NOT FOUND THEN
        PERFORM audit('owner_added', p.course_id, NEW.assignment_id, NEW.submission_id, p.username, '{}')
        FROM students p WHERE p.id = NEW.student_id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER audited AFTER INSERT ON owners FOR EACH ROW EXECUTE FUNCTION audit_owner();

CREATE FUNCTION audit_claim() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    action text := 'claimed';
    detail jsonb := jsonb_build_object('run', NEW.run_id, 'claim', NEW.claim);
BEGIN
    IF NEW.worker_id IS NULL THEN
        action := 'claim_lost';
        detail := detail || jsonb_build_object('cause', NEW.last_loss);
    END IF;
    IF NEW.run_id IS NULL THEN
        PERFORM audit(action, NEW.course_id, v.assignment_id, NULL, NULL,
                      jsonb_strip_nulls(detail) || jsonb_build_object('number', v.number))
        FROM versions v WHERE v.id = NEW.version_id;
    ELSE
        PERFORM audit_submission(action, r.submission_id, detail) FROM runs r WHERE r.id = NEW.run_id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER audited AFTER UPDATE OF worker_id ON queue FOR EACH ROW
WHEN (NEW.claim > OLD.claim OR NEW.losses > OLD.losses) EXECUTE FUNCTION audit_claim();

CREATE FUNCTION audit_visible_part() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM audit_submission('visible_part_recorded', NEW.submission_id, jsonb_build_object(
        'run', NEW.run_id, 'counts', NEW.counts, 'report_sha256', report_sha256(NEW.report)));
    RETURN NULL;
END $$;
CREATE TRIGGER audited AFTER INSERT ON visible_parts FOR EACH ROW EXECUTE FUNCTION audit_visible_part();

CREATE FUNCTION audit_result() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    action text := CASE WHEN NEW.report ? 'cancelled' THEN 'cancelled' ELSE 'result_recorded' END;
BEGIN
    PERFORM audit_submission(action, NEW.submission_id, jsonb_build_object(
        'run', NEW.run_id, 'status', NEW.status, 'fault', NEW.fault, 'score', trim_scale(NEW.score),
        'max_score', trim_scale(NEW.max_score), 'counts', NEW.counts, 'regrade', NEW.regrade_id,
        'dry_run', nullif(NEW.is_trial, false), 'report_sha256', report_sha256(NEW.report)));
    RETURN NULL;
END $$;
CREATE TRIGGER audited AFTER INSERT ON results FOR EACH ROW EXECUTE FUNCTION audit_result();

CREATE FUNCTION audit_flags() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM audit_submission('flagged', NEW.submission_id, flag || jsonb_build_object('run', NEW.run_id))
    FROM jsonb_array_elements(NEW.report -> 'flags') flag;
    RETURN NULL;
END $$;
CREATE TRIGGER flagged AFTER INSERT ON results FOR EACH ROW WHEN (NEW.report ? 'flags') EXECUTE FUNCTION audit_flags();

CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON visible_parts EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE DELETE OR UPDATE OF id, course_id, username ON students
EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON owners EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON results EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE UPDATE OR DELETE OR TRUNCATE ON runs EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE UPDATE OR TRUNCATE ON blobs EXECUTE FUNCTION refuse_change();
CREATE TRIGGER written_once BEFORE DELETE OR TRUNCATE OR UPDATE OF id, job_id, assignment_id, sender_id, key_id, address,
    upload_sha256, filename, size, mode, idempotency_key, received_at ON submissions EXECUTE FUNCTION refuse_change();

CREATE FUNCTION audit_expiry() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM audit_submission('upload_expired', NEW.id, '{}');
    RETURN NULL;
END $$;
CREATE TRIGGER expired AFTER UPDATE OF stored_sha256 ON submissions FOR EACH ROW
WHEN (OLD.stored_sha256 IS NOT NULL AND NEW.stored_sha256 IS NULL) EXECUTE FUNCTION audit_expiry();

CREATE FUNCTION is_unfinished(run bigint) RETURNS boolean LANGUAGE sql
RETURN run IS NOT NULL AND NOT EXISTS (SELECT FROM results x WHERE x.run_id = run);

-- A run that left the queue with no result would be lost.
CREATE TRIGGER never_dropped BEFORE DELETE ON queue FOR EACH ROW WHEN (is_unfinished(OLD.run_id))
EXECUTE FUNCTION refuse_change();
