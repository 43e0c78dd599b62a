-- Handing in, and asking after a job.

CREATE FUNCTION receipt(who caller, assignment assignments, submission submissions) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object(
           'job_id', submission.job_id,
           'conditional', (SELECT true FROM runs r JOIN queue q ON q.run_id = r.id
                           WHERE r.submission_id = submission.id AND q.is_conditional)))
       || allowance_of(assignment, submission.sender_id)
       || link_to_report(who, submission.job_id, who.username);

-- The student's submissions that have not ended for them.
CREATE FUNCTION unfinished(assignment assignments, student integer) RETURNS SETOF submissions LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM queue q JOIN runs r ON r.id = q.run_id JOIN submissions s ON s.id = r.submission_id
    WHERE q.course_id = assignment.course_id AND q.sender_id = student AND q.assignment_id = assignment.id;
END;

-- Work that has a deadline is taken however long the queue is, since it might be late by the time that there is room.
CREATE FUNCTION queue_turns_away(assignment assignments, mode text, max_queue integer) RETURNS boolean LANGUAGE sql
RETURN (mode = 'check' OR assignment.due_at IS NULL) AND are_waiting(max_queue);

-- Takes one submit from the student's allowance, before the upload is read.
CREATE FUNCTION api_begin_submit(who caller, at_once integer, per_minute integer) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    pause interval := interval '1 min' / per_minute;
BEGIN
    INSERT INTO submit_allowances AS a VALUES (who.course_id, who.username, now() + pause)
    ON CONFLICT (course_id, username) DO UPDATE SET whole_at = greatest(a.whole_at, now()) + pause
    WHERE a.whole_at <= clock_timestamp() + (at_once - 1) * pause;
    IF FOUND THEN
        RETURN '{}';
    END IF;
    RETURN refusal('too_fast') || jsonb_build_object('next_allowed_at', rfc3339(now() + pause));
END $$;

-- The program makes the job id, so that a call whose reply was lost can be repeated. `waited` is how long the
-- upload has been whole, which a busy service must not count against the student.
CREATE FUNCTION api_submit(who caller, job text, assignment_name text, file_name text, content bytea, address text,
                           max_queue integer, wanted_mode text, once text, waited interval) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_for(who, assignment_name);
    received timestamptz := now() - waited;
    student integer;
    obstacle text;
    is_conditional boolean;
    digest bytea;
    submission submissions;
    run runs;
BEGIN
    IF assignment.id IS NULL THEN
        RETURN refusal('assignment_unknown');
    ELSIF NOT assignment.enabled THEN
        RETURN refusal('assignment_disabled');
    END IF;
    PERFORM commit_durably(), pg_advisory_xact_lock(assignment.id, hashtext(who.username));
    -- Their first submission, or their erasure, may have come while this waited for the lock.
    student := student_find(who.course_id, who.username);

    SELECT * INTO submission FROM submissions s WHERE s.job_id = job;
    IF NOT FOUND AND once IS NOT NULL THEN
        SELECT * INTO submission FROM submissions s
        WHERE s.assignment_id = assignment.id AND s.sender_id = student AND s.idempotency_key = once;
    END IF;
    IF submission.id IS NOT NULL THEN
        IF (submission.assignment_id, submission.sender_id, submission.upload_sha256, submission.mode)
           = (assignment.id, student, sha256(content), wanted_mode) THEN
            PERFORM confirm_durable();
            RETURN receipt(who, assignment, submission);
        END IF;
        RETURN refusal('key_reused');
    END IF;

    SELECT * INTO submission FROM unfinished(assignment, student) s WHERE s.mode = wanted_mode ORDER BY s.id DESC LIMIT 1;
    IF submission.id IS NOT NULL AND submission.upload_sha256 = sha256(content) THEN
        PERFORM confirm_durable();
        RETURN refusal('active') || jsonb_build_object('existing_job_id', submission.job_id, 'queue_info', queue_info());
    END IF;
    obstacle := (allowance(assignment, student, received, wanted_mode)).obstacle;
    -- What stands in its way may be a bad upload, which only our queue has kept the student from knowing.
    is_conditional := obstacle IS NOT NULL;
    IF is_conditional THEN
        obstacle := (allowance(assignment, student, received, wanted_mode,
                               left_out => ARRAY(SELECT s.id FROM unfinished(assignment, student) s))).obstacle;
    END IF;
    IF obstacle IS NOT NULL THEN
        RETURN refusal(obstacle) || allowance_of(assignment, student, received);
    END IF;
    IF queue_turns_away(assignment, wanted_mode, max_queue) THEN
        RETURN refusal('queue_full');
    END IF;
    IF holds_too_much(assignment, student) THEN
        RETURN refusal('too_much_ungraded');
    END IF;
    IF wanted_mode = 'check' THEN
        PERFORM cancel_waiting(s.id, 'A newer check took the place of this one.')
        FROM unfinished(assignment, student) s WHERE s.mode = 'check';
    END IF;

    student := student_enrol(who.course_id, who.username);
    digest := blob_store(content);
    INSERT INTO submissions (job_id, assignment_id, sender_id, key_id, address, upload_sha256, stored_sha256, filename,
                             size, mode, idempotency_key, received_at)
    VALUES (job, assignment.id, student, who.key_id, address, digest, digest, file_name,
            length(content), wanted_mode, once, received)
    RETURNING * INTO submission;
    INSERT INTO owners (assignment_id, student_id, submission_id) VALUES (assignment.id, student, submission.id);
    INSERT INTO runs (submission_id, version_id) VALUES (submission.id, assignment.live_version_id) RETURNING * INTO run;
    PERFORM enqueue_run(run, who.course_id, student, is_conditional);
    -- NOTIFY makes commits take turns. With this many waiting, workers are busy, and any other polls.
    IF NOT are_waiting(2 * (SELECT count(*) FROM workers) + 2) THEN
        NOTIFY gradespool_work;
    END IF;
    RETURN receipt(who, assignment, submission);
END $$;

-- The one way to a job: what else is asked of one starts with this, and passes its refusals on.
CREATE FUNCTION api_status(who caller, job text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    for_staff boolean := sees_everything(who);
    submission submissions;
    assignment assignments;
    student integer := who.student_id;
    shown jsonb;
BEGIN
    SELECT * INTO submission FROM submissions s WHERE s.job_id = job;
    SELECT * INTO assignment FROM assignments a WHERE a.id = submission.assignment_id AND a.course_id = who.course_id;
    IF NOT FOUND OR NOT is_in_scope(who, job) THEN
        RETURN refusal('job_unknown');
    END IF;
    IF for_staff THEN
        student := submission.sender_id;
    ELSIF NOT EXISTS (SELECT FROM owners o WHERE o.submission_id = submission.id AND o.student_id = student) THEN
        RETURN refusal('not_owner');
    END IF;
    shown := job_of(submission, assignment, student, for_staff);
    shown := shown || link_to_report(who, job, coalesce(who.username, shown ->> 'username'));
    RETURN jsonb_build_object('job', shown) || allowance_of(assignment, student);
END $$;

CREATE FUNCTION api_upload(who caller, job text) RETURNS TABLE (answer text, upload bytea) LANGUAGE plpgsql STABLE AS $$
DECLARE
    status jsonb := api_status(who, job);
BEGIN
    answer := status #- '{job,report}';
    IF status ? 'job' THEN
        SELECT b.content INTO upload FROM submissions s JOIN blobs b ON b.sha256 = s.stored_sha256 WHERE s.job_id = job;
        IF NOT FOUND THEN
            answer := refusal('upload_expired');
        END IF;
    END IF;
    RETURN NEXT;
END $$;

CREATE FUNCTION api_cancel(who caller, job text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    status jsonb := api_status(who, job);
BEGIN
    IF NOT status ? 'job' OR status #> '{job,report}' ? 'cancelled' THEN
        RETURN status;
    END IF;
    IF NOT cancel_waiting((SELECT s.id FROM submissions s WHERE s.job_id = job),
                          'This submission was cancelled before it was graded.') THEN
        RETURN refusal('not_queued');
    END IF;
    RETURN api_status(who, job);
END $$;
