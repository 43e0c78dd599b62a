-- Handing in, and asking after a job.

CREATE FUNCTION receipt(who caller, assignment assignments, submission submissions) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object(
           'job_id', submission.job_id,
           'conditional', (SELECT true FROM runs r JOIN queue q ON q.run_id = r.id
                           WHERE r.submission_id = submission.id AND q.is_conditional)))
       || allowance_of(assignment, submission.sender_id)
       || link_to_report(who, submission.job_id, who.username);

-- The student's submissions, and their team's, that have not ended for them.
CREATE FUNCTION unfinished(assignment assignments, student integer) RETURNS SETOF submissions LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM queue q JOIN runs r ON r.id = q.run_id JOIN submissions s ON s.id = r.submission_id
    WHERE q.course_id = assignment.course_id AND q.sender_id = team_lead(assignment.id, student)
      AND q.assignment_id = assignment.id AND student = ANY (owners_of(s.id));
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

-- Submissions of one student, or of one team, arrive one at a time.
CREATE FUNCTION lock_senders(assignment assignments, name text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    members integer[] := team_of(assignment.id, student_find(assignment.course_id, name));
BEGIN
    PERFORM commit_durably(), pg_advisory_xact_lock(assignment.id, hashtext(coalesce(username_of(member), name)))
    FROM unnest(members) member;
END $$;

-- The same call may come twice: with its job's id if the reply was lost, or with the client's idempotency key.
CREATE FUNCTION submitted_before(arrival submissions) RETURNS submissions LANGUAGE plpgsql AS $$
DECLARE
    earlier submissions;
BEGIN
    SELECT * INTO earlier FROM submissions s WHERE s.job_id = arrival.job_id;
    IF NOT FOUND AND arrival.idempotency_key IS NOT NULL THEN
        SELECT * INTO earlier FROM submissions s
        WHERE s.assignment_id = arrival.assignment_id AND s.sender_id = arrival.sender_id
          AND s.idempotency_key = arrival.idempotency_key;
    END IF;
    IF earlier.id IS NULL THEN
        RETURN earlier;
    END IF;
    IF (earlier.assignment_id, earlier.sender_id, earlier.upload_sha256, earlier.mode)
       IS DISTINCT FROM (arrival.assignment_id, arrival.sender_id, arrival.upload_sha256, arrival.mode) THEN
        PERFORM refuse('key_reused');
    END IF;
    PERFORM confirm_durable();
    RETURN earlier;
END $$;

-- A submission as it would be stored. It takes the sender's lock.
CREATE FUNCTION arrival_of(who caller, assignment assignments, job text, file_name text, content bytea, address text,
                           mode text, once text, received timestamptz) RETURNS submissions LANGUAGE plpgsql AS $$
DECLARE
    arrival submissions;
BEGIN
    arrival.job_id := job;
    arrival.assignment_id := assignment.id;
    arrival.key_id := who.key_id;
    arrival.address := address;
    arrival.upload_sha256 := sha256(content);
    arrival.filename := file_name;
    arrival.size := length(content);
    arrival.mode := mode;
    arrival.idempotency_key := once;
    arrival.received_at := received;
    PERFORM lock_senders(assignment, who.username);
    -- Their first submission, or their erasure, may have come while this waited for the lock.
    arrival.sender_id := student_find(who.course_id, who.username);
    RETURN arrival;
END $$;

-- A check is the sender's alone, and any other submission their team's.
CREATE FUNCTION submission_store(who caller, assignment assignments, arrival submissions, content bytea,
                                 is_conditional boolean) RETURNS submissions LANGUAGE plpgsql AS $$
DECLARE
    sender integer := student_enrol(who.course_id, who.username);
    members integer[] := team_of(assignment.id, sender);
    submission submissions;
    run runs;
BEGIN
    INSERT INTO submissions (job_id, assignment_id, sender_id, key_id, address, upload_sha256, stored_sha256, filename,
                             size, mode, idempotency_key, received_at)
    VALUES (arrival.job_id, assignment.id, sender, arrival.key_id, arrival.address, arrival.upload_sha256,
            blob_store(content, arrival.upload_sha256), arrival.filename, arrival.size, arrival.mode,
            arrival.idempotency_key, arrival.received_at)
    RETURNING * INTO submission;
    INSERT INTO owners (assignment_id, student_id, submission_id)
    SELECT assignment.id, member, submission.id FROM unnest(members) member WHERE arrival.mode = 'grade' OR member = sender;
    INSERT INTO runs (submission_id, version_id) VALUES (submission.id, assignment.live_version_id) RETURNING * INTO run;
    PERFORM enqueue_run(run, who.course_id, members[1], is_conditional);
    -- NOTIFY makes commits take turns. With this many waiting, workers are busy, and any other polls.
    IF NOT are_waiting(2 * (SELECT count(*) FROM workers) + 2) THEN
        NOTIFY gradespool_work;
    END IF;
    RETURN submission;
END $$;

-- What stands in a submission's way may be a bad upload, which only our queue has kept the student from knowing.
CREATE FUNCTION certain_obstacle(assignment assignments, student integer, moment timestamptz, mode text) RETURNS text
LANGUAGE sql STABLE
RETURN (allowance(assignment, student, moment, mode,
                  left_out => ARRAY(SELECT s.id FROM unfinished(assignment, student) s))).obstacle;

-- The program makes the job id, so that a call whose reply was lost can be repeated. `waited` is how long the
-- upload has been whole, which a busy service must not count against the student.
CREATE FUNCTION api_submit(who caller, job text, assignment_name text, file_name text, content bytea, address text,
                           max_queue integer, wanted_mode text, once text, waited interval) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_for(who, assignment_name);
    received timestamptz := now() - waited;
    arrival submissions;
    student integer;
    obstacle text;
    is_conditional boolean;
    earlier submissions;
BEGIN
    IF assignment.id IS NULL THEN
        RETURN refusal('assignment_unknown');
    ELSIF NOT assignment.enabled THEN
        RETURN refusal('assignment_disabled');
    END IF;
    arrival := arrival_of(who, assignment, job, file_name, content, address, wanted_mode, once, received);
    student := arrival.sender_id;
    earlier := submitted_before(arrival);
    IF earlier.id IS NOT NULL THEN
        RETURN receipt(who, assignment, earlier);
    END IF;

    SELECT * INTO earlier FROM unfinished(assignment, student) s WHERE s.mode = wanted_mode ORDER BY s.id DESC LIMIT 1;
    IF earlier.upload_sha256 = arrival.upload_sha256 THEN
        PERFORM confirm_durable();
        RETURN refusal('active') || jsonb_build_object('existing_job_id', earlier.job_id, 'queue_info', queue_info());
    END IF;
    is_conditional := (allowance(assignment, student, received, wanted_mode)).obstacle IS NOT NULL;
    IF is_conditional THEN
        obstacle := certain_obstacle(assignment, student, received, wanted_mode);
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
    arrival := submission_store(who, assignment, arrival, content, is_conditional);
    RETURN receipt(who, assignment, arrival);
END $$;

-- Staff hand in for a student, whatever their attempts and cooldown, and perhaps as of an earlier time.
CREATE FUNCTION api_hand_in(who caller, job text, assignment_name text, file_name text, content bytea, address text,
                            typed text, once text, received text, may_replace boolean) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
    zone text := (SELECT c.time_zone FROM courses c WHERE c.id = who.course_id);
    moment timestamptz := coalesce(course_time(received, zone, 'The time of receipt', is_deadline => false), now());
    arrival submissions;
    submission submissions;
BEGIN
    who.username := meant_name(who.course_id, typed);
    PERFORM require(who.username IS NOT NULL, 'Name the student'),
            require(moment <= now(), 'The time of receipt cannot be in the future');
    arrival := arrival_of(who, assignment, job, file_name, content, address, 'grade', once, moment);
    arrival.sender_id := student_enrol(who.course_id, who.username, by_staff => true);
    submission := submitted_before(arrival);
    IF submission.id IS NULL THEN
        PERFORM require(NOT is_after(moment, (terms_of(assignment, arrival.sender_id)).close_at, assignment.grace),
                        'The assignment had closed for this student by then, so the work would not count. '
                        'Give the time at which you received it, or extend their time first.');
        PERFORM require(may_replace OR assignment.counts = 'best' OR NOT EXISTS (
                            SELECT FROM owned s WHERE s.assignment_id = assignment.id AND s.mode = 'grade'
                              AND s.owner_id = ANY (team_of(assignment.id, arrival.sender_id)) AND s.received_at > moment),
                        'The student, or a teammate, has handed in since that time, and this would count in place of that '
                        'work. If it should, say that it replaces later work.');
        submission := submission_store(who, assignment, arrival, content, is_conditional => false);
        PERFORM audit_submission('handed_in_by_staff', submission.id, '{}');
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
    IF NOT FOUND OR NOT is_in_scope(who, assignment.name, job) THEN
        RETURN refusal('job_unknown');
    END IF;
    IF for_staff THEN
        student := first_owner(submission);
    ELSIF NOT EXISTS (SELECT FROM owners o WHERE o.submission_id = submission.id AND o.student_id = student) THEN
        RETURN refusal('not_owner');
    END IF;
    shown := job_of(submission, assignment, student, for_staff);
    shown := shown || link_to_report(who, job, coalesce(who.username, username_of(student)));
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
