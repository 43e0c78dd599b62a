-- What graderd may call. A claim is held by its worker's heartbeat and has a number; every transition names
-- both, so a worker that lost its claim changes nothing.

CREATE FUNCTION act_as_worker(worker uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM act_as('worker:' || w.node) FROM workers w WHERE w.id = worker;
END $$;

CREATE FUNCTION finish_run(entry queue, report jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    run record;
BEGIN
    SELECT r.submission_id, r.regrade_id, s.job_id, s.mode, coalesce(g.is_trial, false) AS is_trial, g.only_latest
    INTO STRICT run FROM runs r JOIN submissions s ON s.id = r.submission_id LEFT JOIN regrades g ON g.id = r.regrade_id
    WHERE r.id = entry.run_id;
    IF run.regrade_id IS NOT NULL AND is_cancelled(run.submission_id) THEN
        report := cancelled_report('This submission was cancelled before it was graded.');
    END IF;
    IF entry.priority = 2 AND report ->> 'status' = 'failed' THEN
        report := report || jsonb_strip_nulls(jsonb_build_object(
            'log', coalesce(report -> 'log', report -> 'error'),
            'flags', (SELECT v.report -> 'flags' FROM visible_parts v WHERE v.run_id = entry.run_id),
            'error', 'The withheld tests could not be run, so the grade is pending until a regrade or an override. '
                     'The student has the results of the visible tests, and does not know of this.'));
    END IF;
    INSERT INTO results (run_id, submission_id, regrade_id, is_trial, status, fault, score, max_score, counts,
                         shown_percents, report, image, node, started_at)
    VALUES (entry.run_id, run.submission_id, run.regrade_id, run.is_trial, report ->> 'status', report ->> 'fault',
            (report ->> 'score')::numeric, (report ->> 'max_score')::numeric,
            report ->> 'score' IS NOT NULL AND NOT report ? 'unmet' AND run.mode = 'grade', shown_percents(report),
            report, report ->> 'image', (SELECT w.node FROM workers w WHERE w.id = entry.worker_id),
            coalesce(entry.began_at, entry.claimed_at));
    DELETE FROM queue q WHERE q.id = entry.id;
    PERFORM commit_durably(), pg_notify('gradespool_done', run.job_id);
    IF run.regrade_id IS NULL AND (run.mode = 'check' OR report ->> 'score' IS NULL) THEN
        PERFORM expire_discarded(run.submission_id, entry.course_id);
    END IF;
    IF run.only_latest THEN
        PERFORM regrade_further(g, ARRAY(SELECT o.student_id FROM owners o WHERE o.submission_id = run.submission_id))
        FROM regrades g WHERE g.id = run.regrade_id;
    END IF;
    IF run.regrade_id IS NOT NULL
       AND (SELECT min(q.turn) FROM queue q WHERE q.worker_id IS NULL AND q.priority = 3 AND NOT q.gave_way) IS NULL THEN
        PERFORM pg_notify('gradespool_done', run.regrade_id);
    END IF;
END $$;

-- The run goes back into the queue for its withheld tests, and gives up its student's and its course's turn.
CREATE FUNCTION finish_visible_part(entry queue, report jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    submission submissions := (SELECT s FROM runs r JOIN submissions s ON s.id = r.submission_id WHERE r.id = entry.run_id);
BEGIN
    INSERT INTO visible_parts (submission_id, run_id, stage, counts, shown_percents, report, node, started_at)
    VALUES (submission.id, entry.run_id, entry.stage, NOT report ? 'unmet', shown_percents(report, entry.stage), report,
            (SELECT w.node FROM workers w WHERE w.id = entry.worker_id),
            coalesce(entry.began_at, entry.claimed_at));
    UPDATE queue q
    SET priority = 2, sender_id = NULL, takes_course_turn = false, turn = 0, queued_at = now(),
        worker_id = NULL, claimed_at = NULL, progress = NULL, losses = 0, last_loss = NULL, checkpoint = NULL, began_at = NULL
    WHERE q.id = entry.id;
    PERFORM commit_durably(), pg_notify('gradespool_done', submission.job_id);
END $$;

-- A checkpoint that a crash of the server undoes is only made again.
CREATE FUNCTION give_way(entry queue, reached jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE queue q SET worker_id = NULL, claimed_at = NULL, checkpoint = reached, began_at = coalesce(q.began_at, q.claimed_at),
                       takes_course_turn = false
    WHERE q.id = entry.id;
    PERFORM set_config('synchronous_commit', 'off', true);
    NOTIFY gradespool_work;
END $$;

-- Without `prepared`, the version has failed and the live one stays.
CREATE FUNCTION finish_version(entry queue, prepared bytea, outcome text, needed bigint DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    version versions;
BEGIN
    UPDATE versions v SET log = outcome, memory = needed, state = CASE WHEN prepared IS NULL THEN 'failed' ELSE 'ready' END,
                          prepared_sha256 = CASE WHEN prepared IS NOT NULL THEN blob_store(prepared) END
    WHERE v.id = entry.version_id AND v.state = 'preparing' RETURNING * INTO STRICT version;
    -- Versions may finish in any order. Ids grow with their numbers.
    UPDATE assignments a SET live_version_id = version.id
    WHERE a.id = version.assignment_id AND version.state = 'ready' AND coalesce(a.live_version_id, 0) < version.id;
    DELETE FROM queue q WHERE q.id = entry.id;
    PERFORM commit_durably(), pg_notify('gradespool_done', a.name) FROM assignments a WHERE a.id = version.assignment_id;
END $$;

-- The third loss is final, so that a submission that brings workers down fails alone.
CREATE FUNCTION may_try_again(entry queue) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN entry.losses < 2;

CREATE FUNCTION lose_claim(entry queue, cause text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE queue q SET worker_id = NULL, claimed_at = NULL, progress = NULL, losses = q.losses + 1, last_loss = cause
    WHERE q.id = entry.id;
    IF may_try_again(entry) THEN
        NOTIFY gradespool_work;
    ELSIF entry.run_id IS NULL THEN
        PERFORM finish_version(entry, NULL, 'three workers failed to prepare this version: ' || cause);
    ELSE
        PERFORM finish_run(entry, jsonb_build_object(
            'status', 'failed', 'fault', 'service', 'score', NULL, 'max_score', NULL, 'tests', '[]'::jsonb,
            'log', cause, 'error', 'The grading service failed three times, so this submission has no score and '
                                   || 'does not count as an attempt. Please submit it again.'));
    END IF;
END $$;

CREATE FUNCTION give_up(worker uuid, cause text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    entry queue;
BEGIN
    SELECT * INTO entry FROM queue q WHERE q.worker_id = worker FOR UPDATE;
    IF FOUND THEN
        PERFORM lose_claim(entry, cause);
    END IF;
END $$;

CREATE FUNCTION release_silent_workers() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    silent workers;
BEGIN
    -- Nobody could beat while the server was down, so leases start again with it.
    FOR silent IN SELECT * FROM workers w WHERE greatest(w.heartbeat_at, pg_postmaster_start_time()) < now() - w.lease
                  FOR UPDATE SKIP LOCKED LOOP
        PERFORM give_up(silent.id, 'the worker fell silent');
        DELETE FROM workers w WHERE w.id = silent.id;
    END LOOP;
END $$;

CREATE FUNCTION node_register(node jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO nodes (name, labels, dedicated_to, cores, memory, version, host_image)
    SELECT name, labels, dedicated_to, cores, memory, version, host_image FROM jsonb_populate_record(NULL::nodes, node)
    ON CONFLICT (name) DO UPDATE SET (labels, dedicated_to, cores, memory, version, host_image, seen_at)
        = (excluded.labels, excluded.dedicated_to, excluded.cores, excluded.memory, excluded.version,
           excluded.host_image, now());
END $$;

-- `node` has the columns of `nodes`, with its `daemon` and `lease_ms`.
CREATE FUNCTION worker_heartbeat(worker uuid, node jsonb, complaint text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM act_as('worker:' || (node ->> 'name'));
    PERFORM FROM workers w
    WHERE w.id = worker AND w.heartbeat_at > now() - w.lease / 10 AND w.trouble IS NOT DISTINCT FROM complaint;
    IF FOUND THEN
        RETURN;
    END IF;
    PERFORM set_config('synchronous_commit', 'off', true);
    INSERT INTO workers (id, node, daemon, lease, trouble)
    VALUES (worker, node ->> 'name', (node ->> 'daemon')::uuid, (node -> 'lease_ms')::integer * interval '1 ms', complaint)
    ON CONFLICT (id) DO UPDATE SET heartbeat_at = now(), trouble = complaint;
    PERFORM node_register(node), release_silent_workers();
END $$;

-- Versions and withheld parts never take a node's last worker, and a submission waits for neither their cores nor their
-- memory. So publishing holds no student up, and how long withheld tests take does not show in when the student's next
-- submission starts. If memory does run out, a run that is killed for it goes back to the queue.
CREATE FUNCTION is_background(priority integer) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN priority IN (0, 2);

CREATE FUNCTION has_room(here nodes, this_daemon uuid, priority integer, cores integer, memory bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    held record;
BEGIN
    SELECT count(*) AS runs, count(*) FILTER (WHERE is_background(q.priority)) AS in_background,
           sum(q.cores) AS cores, sum(q.memory) AS memory
    INTO held FROM workers w JOIN queue q ON q.worker_id = w.id
    WHERE w.daemon = this_daemon AND NOT (has_room.priority = 1 AND is_background(q.priority));
    IF held.runs = 0 THEN
        RETURN true;
    END IF;
    IF is_background(priority) AND held.in_background >= here.cores - 1 THEN
        RETURN false;
    END IF;
    RETURN held.cores + cores <= here.cores AND held.memory + memory <= here.memory;
END $$;

-- The first in the queue that this node could run, if it has room for that now. It does not take a smaller one
-- instead, or a large one might never get its turn. What is too large for every node goes to the largest.
CREATE FUNCTION next_for(here nodes, this_daemon uuid, first_priority integer DEFAULT 0, last_priority integer DEFAULT 3)
RETURNS bigint LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    entry record;
BEGIN
    SELECT q.id, q.priority, q.cores, q.memory INTO entry FROM queue q
    WHERE q.worker_id IS NULL AND q.priority BETWEEN first_priority AND last_priority
      AND suits(here.labels, here.dedicated_to, q.labels) AND NOT is_held_back(q)
      AND (q.memory <= here.memory
           OR here.memory >= ALL (SELECT n.memory FROM ready_nodes n WHERE suits(n.labels, n.dedicated_to, q.labels)))
    ORDER BY q.priority, q.gave_way, q.turn, q.id LIMIT 1 FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    PERFORM pg_advisory_xact_lock(hashtextextended(this_daemon::text, 0));
    IF has_room(here, this_daemon, entry.priority, entry.cores, entry.memory) THEN
        RETURN entry.id;
    END IF;
    -- The worker that a version may not take is for submissions.
    RETURN CASE WHEN entry.priority = 0 THEN next_for(here, this_daemon, 1, 1) END;
END $$;

-- For a conditional submission whose turn has come. Returns whether it has an attempt, and if not, ends it.
CREATE FUNCTION settle_condition(entry queue, submission submissions) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := (SELECT a FROM assignments a WHERE a.id = submission.assignment_id);
    sender integer := first_owner(submission);
    from_this_on bigint[] := ARRAY(SELECT o.submission_id FROM owners o WHERE o.assignment_id = assignment.id
                                   AND o.student_id = ANY (team_of(assignment.id, sender)) AND o.submission_id >= submission.id);
    obstacle text := (allowance(assignment, sender, submission.received_at, 'grade', from_this_on)).obstacle;
BEGIN
    IF obstacle = 'no_attempts' THEN
        PERFORM finish_run(entry, cancelled_report('This was not graded, since an earlier submission took your last attempt.'));
    ELSIF obstacle IN ('cooling_down', 'cooling_past_close') THEN
        PERFORM finish_run(entry, cancelled_report('This was not graded, since it came during the pause after your last one.'));
    ELSE
        UPDATE queue q SET is_conditional = false WHERE q.id = entry.id;
        RETURN true;
    END IF;
    RETURN false;
END $$;

-- `run_mode` is `check`, `visible`, `withheld` or `whole`. The middle two part after the tests of `last_shown`.
CREATE FUNCTION worker_claim(worker uuid, node jsonb)
RETURNS TABLE (entry_id text, claim_number text, version text, job text, file_name text, upload bytea, run_mode text,
               last_shown text, visible_report text, checkpoint text)
LANGUAGE plpgsql AS $$
DECLARE
    here nodes;
    chosen bigint;
    entry queue;
    submission submissions;
    shown_stage integer;
BEGIN
    -- A claim that a crash of the server undoes is only made again, so it need not wait for the disk.
    PERFORM set_config('synchronous_commit', 'off', true);
    PERFORM worker_heartbeat(worker, node, complaint => NULL);
    -- A worker holds one claim at most. If it asks for another, it has lost track of the first.
    PERFORM give_up(worker, 'the worker was restarted, or never heard of its claim');
    SELECT * INTO here FROM nodes n WHERE n.name = node ->> 'name';
    LOOP
        chosen := CASE WHEN NOT here.draining THEN next_for(here, (node ->> 'daemon')::uuid) END;
        IF chosen IS NULL THEN
            RETURN;
        END IF;
        SELECT * INTO entry FROM queue q WHERE q.id = chosen;
        SELECT s.* INTO submission FROM runs r JOIN submissions s ON s.id = r.submission_id WHERE r.id = entry.run_id;
        EXIT WHEN NOT entry.is_conditional;
        EXIT WHEN settle_condition(entry, submission);
    END LOOP;
    -- A node that is cut off while it is sent the upload must not keep these rows locked.
    PERFORM set_config('tcp_user_timeout', node ->> 'lease_ms', true);
    run_mode := CASE WHEN submission.mode = 'check' THEN 'check'
                     WHEN entry.priority = 1 THEN 'visible'
                     WHEN entry.priority = 2 THEN 'withheld'
                     ELSE 'whole' END;
    shown_stage := entry.stage;
    checkpoint := entry.checkpoint;
    IF run_mode = 'visible' AND NOT entry.gave_way THEN
        SELECT stage_to_run(stage_of(a, first_owner(submission))) INTO shown_stage
        FROM assignments a WHERE a.id = submission.assignment_id;
    ELSIF run_mode = 'withheld' THEN
        SELECT v.report INTO visible_report FROM visible_parts v WHERE v.run_id = entry.run_id;
    END IF;
    UPDATE queue q SET worker_id = worker, claimed_at = now(), claim = q.claim + 1, stage = shown_stage
    WHERE q.id = chosen RETURNING * INTO entry;

    SELECT b.content INTO upload FROM blobs b WHERE b.sha256 = submission.stored_sha256;
    job := submission.job_id;
    file_name := submission.filename;
    last_shown := CASE shown_stage WHEN 0 THEN 'visible' WHEN 1 THEN 'after_due_date' WHEN 3 THEN 'after_published' END;
    entry_id := entry.id;
    claim_number := entry.claim;
    version := entry.version_id;
    RETURN NEXT;
END $$;

-- Whether this worker would take something else first, if its run gave way. What has only just arrived may yet go to
-- an idle worker.
CREATE FUNCTION worker_is_wanted(worker uuid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    own queue := (SELECT q FROM queue q WHERE q.worker_id = worker);
    here nodes := (SELECT n FROM workers w JOIN nodes n ON n.name = w.node WHERE w.id = worker);
BEGIN
    RETURN EXISTS (SELECT FROM queue q
                   WHERE q.worker_id IS NULL AND (q.priority, q.gave_way) < (own.priority, true)
                     AND q.queued_at < now() - interval '100 ms'
                     AND suits(here.labels, here.dedicated_to, q.labels) AND NOT is_held_back(q, own.id));
END $$;

CREATE FUNCTION worker_progress(worker uuid, done integer, total integer) RETURNS void LANGUAGE sql AS $$
    SELECT set_config('synchronous_commit', 'off', true);
    UPDATE queue q SET progress = jsonb_build_object('done', done, 'total', total) WHERE q.worker_id = worker;
$$;

CREATE FUNCTION worker_version(version integer) RETURNS TABLE (options text, bundle bytea, prepared bytea, course text)
LANGUAGE sql STABLE AS $$
    SELECT v.options::text, b.content, p.content,
           (SELECT c.name FROM assignments a JOIN courses c ON c.id = a.course_id WHERE a.id = v.assignment_id)
    FROM versions v JOIN blobs b ON b.sha256 = v.bundle_sha256 LEFT JOIN blobs p ON p.sha256 = v.prepared_sha256
    WHERE v.id = version
$$;

-- For graders that count a student's attempts themselves, so checks are among them. Only the latest has its results,
-- which can be large.
CREATE FUNCTION worker_job_history(job text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    submission submissions := (SELECT s FROM submissions s WHERE s.job_id = job);
    assignment assignments := (SELECT a FROM assignments a WHERE a.id = submission.assignment_id);
    sender integer := first_owner(submission);
    terms extended := terms_of(assignment, sender);
    first_published timestamptz := (SELECT min(v.created_at) FROM versions v WHERE v.assignment_id = assignment.id);
    earlier jsonb;
BEGIN
    IF submission.id IS NULL THEN
        RETURN NULL;
    END IF;
    WITH graded AS (
        SELECT p.id, p.received_at, x.score, x.report, p.id = max(p.id) OVER () AS is_latest
        FROM owned p, standing(p.id) x
        WHERE p.assignment_id = assignment.id AND p.owner_id = sender AND p.id < submission.id
          AND (x.fault IS DISTINCT FROM 'submission' OR x.score IS NOT NULL))
    SELECT jsonb_agg(jsonb_build_object('received_at', rfc3339(received_at), 'score', score)
                     || CASE WHEN is_latest THEN jsonb_build_object('results', coalesce(report -> 'results', '{}'))
                             ELSE '{}' END
                     ORDER BY id)
    INTO earlier FROM graded;
    RETURN jsonb_build_object(
        'number', submission.id, 'received_at', rfc3339(submission.received_at), 'username', username_of(sender),
        'assignment', assignment.name, 'assignment_number', assignment.id, 'course_number', assignment.course_id,
        'open_at', rfc3339(coalesce(assignment.open_at, first_published)), 'due_at', rfc3339(terms.due_at),
        'late_until', rfc3339(nullif(terms.close_at, terms.due_at)), 'earlier', earlier);
END $$;

-- A row of nulls unless the worker still holds that claim.
CREATE FUNCTION held_entry(worker uuid, entry_id bigint, claim_number integer) RETURNS queue LANGUAGE plpgsql AS $$
DECLARE
    entry queue;
BEGIN
    SELECT * INTO entry FROM queue q WHERE q.id = entry_id AND q.worker_id = worker AND q.claim = claim_number
    FOR UPDATE;
    PERFORM act_as_worker(worker);
    RETURN entry;
END $$;

-- Each returns whether the claim was still held.

CREATE FUNCTION worker_record_run(worker uuid, entry_id bigint, claim_number integer, report jsonb) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    entry queue := held_entry(worker, entry_id, claim_number);
BEGIN
    IF entry.id IS NULL THEN
        RETURN false;
    END IF;
    IF report ? 'checkpoint' THEN
        PERFORM give_way(entry, report -> 'checkpoint');
    ELSIF entry.priority = 1 AND report ? 'pending' THEN
        PERFORM finish_visible_part(entry, report);
    -- The student will not hand in again for a fault that they do not hear of, so this one is tried again.
    ELSIF entry.priority = 2 AND report ->> 'status' = 'failed' AND may_try_again(entry) THEN
        PERFORM lose_claim(entry, left(coalesce(report ->> 'log', report ->> 'error'), 2000));
    ELSE
        PERFORM finish_run(entry, report);
    END IF;
    RETURN true;
END $$;

CREATE FUNCTION worker_record_version(worker uuid, entry_id bigint, claim_number integer, prepared bytea, log text,
                                      memory bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    entry queue := held_entry(worker, entry_id, claim_number);
BEGIN
    IF entry.id IS NOT NULL THEN
        PERFORM finish_version(entry, prepared, log, memory);
    END IF;
    RETURN entry.id IS NOT NULL;
END $$;

CREATE FUNCTION worker_release(worker uuid, entry_id bigint, claim_number integer, cause text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    entry queue := held_entry(worker, entry_id, claim_number);
BEGIN
    IF entry.id IS NOT NULL THEN
        PERFORM lose_claim(entry, cause);
    END IF;
    RETURN entry.id IS NOT NULL;
END $$;

CREATE FUNCTION worker_retire(worker uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    home text := (SELECT w.node FROM workers w WHERE w.id = worker);
BEGIN
    PERFORM act_as_worker(worker), give_up(worker, 'the worker stopped');
    DELETE FROM workers w WHERE w.id = worker;
    -- The last to leave takes the node off the list, so that only one that died stays on it.
    PERFORM FROM nodes n WHERE n.name = home FOR UPDATE;
    DELETE FROM nodes n WHERE n.name = home AND NOT n.draining AND NOT EXISTS (SELECT FROM live_workers w WHERE w.node = home);
END $$;
