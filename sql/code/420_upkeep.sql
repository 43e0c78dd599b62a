-- Retention, erasure, and what graderd does for the database as time passes.

-- Null keeps a course's uploads for ever, as at first.
CREATE FUNCTION retention_set(course text, keep_uploads interval) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    UPDATE courses c SET keep_uploads = retention_set.keep_uploads WHERE c.id = (SELECT course_named(course))
$$;

-- Those of them that nothing else refers to.
CREATE FUNCTION blobs_forget(digests bytea[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM blobs b WHERE b.sha256 = ANY (digests) ORDER BY b.sha256 FOR UPDATE;
    DELETE FROM blobs b WHERE b.sha256 = ANY (digests)
      AND NOT EXISTS (SELECT FROM submissions s WHERE s.stored_sha256 = b.sha256)
      AND b.sha256 NOT IN (SELECT v.bundle_sha256 FROM versions v UNION ALL SELECT v.prepared_sha256 FROM versions v
                           WHERE v.state = 'ready');
END $$;

-- Those of them that no run is waiting for. The caller has locked their course.
CREATE FUNCTION uploads_expire(submission_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    digests bytea[];
BEGIN
    WITH gone AS (
        UPDATE submissions s SET stored_sha256 = NULL
        WHERE s.id = ANY (submission_ids)
          AND NOT EXISTS (SELECT FROM runs r JOIN queue q ON q.run_id = r.id WHERE r.submission_id = s.id)
        RETURNING upload_sha256)
    SELECT array_agg(upload_sha256) INTO digests FROM gone;
    PERFORM blobs_forget(digests);
END $$;

-- One batch. Returns whether there may be more.
CREATE FUNCTION worker_expire_uploads() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    course courses;
    old_ids bigint[];
BEGIN
    FOR course IN SELECT * FROM courses c WHERE c.keep_uploads IS NOT NULL FOR NO KEY UPDATE SKIP LOCKED LOOP
        old_ids := ARRAY(
            SELECT s.id FROM assignments a JOIN submissions s ON s.assignment_id = a.id
            WHERE a.course_id = course.id AND s.stored_sha256 IS NOT NULL AND s.received_at < now() - course.keep_uploads
              AND NOT EXISTS (SELECT FROM runs r JOIN queue q ON q.run_id = r.id WHERE r.submission_id = s.id) LIMIT 1000);
        IF old_ids <> '{}' THEN
            PERFORM uploads_expire(old_ids);
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END $$;

-- Removes all that a course holds of one student. Their rows of the log stay, as digests, so that the chain
-- verifies. What a teammate owns too stays theirs, with no sender. Returns how many submissions went.
CREATE FUNCTION student_erase(username text, course text DEFAULT 'default') RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    home integer := course_named(course);
    erased text := stored_name(home, username);
    assignment_ids integer[] := ARRAY(SELECT a.id FROM assignments a WHERE a.course_id = home ORDER BY a.id);
    student integer;
    submission_ids bigint[];
    run_ids bigint[];
    digests bytea[];
    blanked int8multirange;
BEGIN
    -- The lock that submitting takes, and the one that keeps regrades from starting.
    PERFORM pg_advisory_xact_lock(id, hashtext(erased)) FROM unnest(assignment_ids) id;
    PERFORM FROM courses c WHERE c.id = home FOR NO KEY UPDATE;
    SELECT p.id INTO student FROM students p WHERE p.course_id = home AND p.username = erased FOR UPDATE;
    PERFORM set_config('gradespool.erasing', pg_current_xact_id()::text, true);

    SELECT array_agg(s.id), array_agg(s.upload_sha256) INTO submission_ids, digests
    FROM owners o JOIN submissions s ON s.id = o.submission_id
    WHERE o.assignment_id = ANY (assignment_ids) AND o.student_id = student AND owners_of(s.id) = ARRAY[student];
    run_ids := ARRAY(SELECT r.id FROM runs r WHERE r.submission_id = ANY (submission_ids));
    DELETE FROM queue q WHERE q.run_id = ANY (run_ids);
    DELETE FROM results x WHERE x.run_id = ANY (run_ids);
    DELETE FROM visible_parts v WHERE v.run_id = ANY (run_ids);
    DELETE FROM runs r WHERE r.id = ANY (run_ids);
    DELETE FROM owners o WHERE o.assignment_id = ANY (assignment_ids) AND o.student_id = student;
    DELETE FROM submissions s WHERE s.id = ANY (submission_ids);
    UPDATE submissions s SET sender_id = NULL, address = NULL, idempotency_key = NULL
    WHERE s.assignment_id = ANY (assignment_ids) AND s.sender_id = student;
    PERFORM blobs_forget(digests);
    -- A regrade of theirs may have run a team's submissions.
    DELETE FROM regrades g WHERE g.student_id = student AND NOT EXISTS (SELECT FROM runs r WHERE r.regrade_id = g.id);
    UPDATE regrades g SET student_id = NULL WHERE g.student_id = student;
    DELETE FROM adjustments j WHERE j.student_id = student;
    DELETE FROM team_members m WHERE m.student_id = student;
    DELETE FROM extensions e WHERE e.student_id = student;
    DELETE FROM overrides o WHERE o.student_id = student;
    DELETE FROM outbox o WHERE o.student_id = student;
    DELETE FROM students p WHERE p.id = student;
    DELETE FROM submit_allowances a WHERE a.course_id = home AND a.username = erased;
    DELETE FROM refusal_counts r USING api_keys k WHERE k.id = r.key_id AND k.course_id = home AND r.username = erased;
    WITH changed AS (UPDATE audit_log l SET erased_sha256 = erasable_sha256(l), username = NULL, detail = NULL, salt = NULL
                     WHERE l.course_id = home AND l.erased_sha256 IS NULL
                       AND (l.username = erased OR l.submission_id = ANY (submission_ids)) RETURNING l.id)
    SELECT range_agg(int8range(id, id + 1)) INTO blanked FROM changed;
    IF blanked IS NULL THEN
        RAISE EXCEPTION 'the course % holds nothing of that student', course USING HINT = 'Letter case counts.';
    END IF;
    PERFORM set_config('gradespool.erasing', '', true);
    PERFORM audit('student_erased', home, NULL, NULL, NULL,
                  jsonb_build_object('submissions', coalesce(cardinality(submission_ids), 0), 'rows', blanked::text));
    RETURN coalesce(cardinality(submission_ids), 0);
END $$;

CREATE FUNCTION auditor_patience() RETURNS interval LANGUAGE sql IMMUTABLE RETURN interval '15 min';

-- For the database's owner to call, on a login that exists. PostgreSQL does not hand a role's settings on to
-- its members, and lets a login end only the sessions of roles that it is a member of.
CREATE FUNCTION auditor_add(login regrole) RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    setting record;
BEGIN
    EXECUTE format('GRANT gradespool_auditor TO %1$s; GRANT %1$s TO %2$s', login,
                   (SELECT nspowner::regrole FROM pg_namespace WHERE nspname = 'gradespool'));
    FOR setting IN SELECT * FROM jsonb_each_text('{"default_transaction_read_only": "on", "statement_timeout": "10min",
                                                   "idle_in_transaction_session_timeout": "1min"}') LOOP
        EXECUTE format('ALTER ROLE %s IN DATABASE %I SET %I = %L', login, current_database(), setting.key, setting.value);
    END LOOP;
    PERFORM audit('auditor_added', NULL, NULL, NULL, NULL, jsonb_build_object('login', login));
END $$;

-- A session can lift its own timeouts, and an old snapshot would keep vacuum from cleaning the queue.
CREATE FUNCTION end_stalled_auditors() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM audit('auditor_session_ended', NULL, NULL, NULL, NULL, jsonb_build_object('login', s.usename))
    FROM (SELECT s.pid, s.usename FROM pg_stat_activity s JOIN pg_auth_members m ON m.member = s.usesysid
          WHERE m.roleid = 'gradespool_auditor'::regrole AND s.datname = current_database()
            AND s.xact_start < now() - auditor_patience() AND pg_has_role(s.usesysid, 'usage')
            AND NOT pg_has_role(s.usesysid, current_user, 'member') OFFSET 0) s
    WHERE pg_terminate_backend(s.pid);
END $$;

-- Every node calls this every few seconds, and one at a time does the work.
CREATE FUNCTION worker_upkeep(node_name text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM webhook_clock FOR UPDATE SKIP LOCKED;
    IF FOUND THEN
        PERFORM act_as('worker:' || node_name), note_deadlines(), audit_refusals(), end_stalled_auditors(), lti_prune();
        DELETE FROM nodes n WHERE n.seen_at < now() - CASE WHEN n.draining THEN interval '30 days' ELSE '1 day' END;
        PERFORM audit_seal(20);
        DELETE FROM submit_allowances WHERE ctid = ANY (ARRAY(
            SELECT a.ctid FROM submit_allowances a WHERE a.whole_at < now() FOR UPDATE SKIP LOCKED));
    END IF;
END $$;
