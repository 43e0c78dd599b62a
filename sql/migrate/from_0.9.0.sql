-- Release 0.9.0 counted 18 files of tables and code as its migrations, and kept no list of its code. This writes
-- down what such a database holds: the tables of the first migration, and these objects.

DELETE FROM migrations WHERE number > 1;
UPDATE migrations SET sha256 = '5488db5d2bcf0a7d07680a2ef2230ca52c99c0b106f1355beb373ab4b15bca00';

INSERT INTO code_objects
SELECT kind, unnest(signatures), grantees::text[] FROM (VALUES
    ('function', '{gradespool_admin,gradespool_api,gradespool_worker}', ARRAY[
        'schema_digests()']),
    ('function', '{gradespool_admin,gradespool_auditor}', ARRAY[
        'add_days(timestamp with time zone,integer,text)', 'audit_checkpoint()', 'audit_verify(text)',
        'grades(integer,integer,text,boolean,text,boolean)', 'report_sha256(jsonb)', 'rfc3339(timestamp with time zone)',
        'standing(bigint,text,boolean)']),
    ('function', '{gradespool_admin,gradespool_scaler}', ARRAY[
        'backlog(text[])']),
    ('function', '{gradespool_admin}', ARRAY[
        'audit_seal(integer)', 'key_create(text,text,text,timestamp with time zone)', 'key_revoke(text)',
        'key_rotate(text,interval,timestamp with time zone)', 'node_drain(text,boolean)', 'retention_set(text,interval)',
        'service_state()', 'student_erase(text,text)', 'webhook_add(text,text)', 'webhook_remove(text,text)',
        'webhook_resend(bigint)']),
    ('function', '{gradespool_api}', ARRAY[
        'api_assignment_overview(bytea,text)', 'api_assignments(bytea)', 'api_authenticate(bytea)',
        'api_cancel(bytea,text,text)', 'api_extend(bytea,text,jsonb)', 'api_gradebook(bytea)', 'api_grades(bytea,text)',
        'api_history(bytea,text)', 'api_jobe_file(bytea,text,bytea)', 'api_jobe_languages(bytea)',
        'api_jobe_run(bytea,text,text,jsonb,bytea,text)', 'api_leaderboard(bytea,text,text)',
        'api_link_create(bytea,text,text,integer)', 'api_link_open(text,text)', 'api_metrics(bytea)',
        'api_note_refusal(bytea,text,integer,text,text,text,text)', 'api_override(bytea,text,jsonb)', 'api_overview(bytea)',
        'api_publish(bytea,text,jsonb,bytea)', 'api_regrade(bytea,text,jsonb,text)', 'api_regrade_status(bytea,text,text)',
        'api_release(bytea,text,jsonb)', 'api_status(bytea,text,text)', 'api_submissions(bytea,text,text)',
        'api_submit(bytea,text,text,text,text,bytea,text,integer,text,text,interval)', 'api_upload(bytea,text,text)',
        'api_uploads(bytea,text,boolean)', 'api_version(bytea,text,integer)']),
    ('function', '{gradespool_worker}', ARRAY[
        'worker_claim(uuid,jsonb)', 'worker_expire_uploads()', 'worker_heartbeat(uuid,jsonb,text)',
        'worker_image_find(integer,text)', 'worker_image_get_chunk(text,integer)',
        'worker_image_keep(integer,text,jsonb,integer)', 'worker_image_put_chunk(text,integer,bytea)',
        'worker_images_prune()', 'worker_job_history(text)', 'worker_jobe_claim(uuid,text)',
        'worker_jobe_file(integer,text)', 'worker_jobe_languages(jsonb)', 'worker_jobe_prune()',
        'worker_jobe_record(uuid,text,text)', 'worker_progress(uuid,integer,integer)',
        'worker_record_run(uuid,bigint,integer,jsonb)', 'worker_record_version(uuid,bigint,integer,bytea,text,bigint)',
        'worker_release(uuid,bigint,integer,text)', 'worker_retire(uuid)', 'worker_upkeep(text)', 'worker_version(integer)',
        'worker_webhook_end(bigint,text)', 'worker_webhooks_take(integer)']),
    ('function', '{}', ARRAY[
        'act_as(text)', 'act_as_worker(uuid)', 'after_penalty(numeric,numeric)',
        'allowance(assignments,text,timestamp with time zone,text)',
        'allowance_of(assignments,text,timestamp with time zone)', 'announce(integer,text,bigint)', 'announce_change()',
        'announce_deadlines()', 'are_waiting(bigint)', 'assignment_configure(assignments,jsonb)',
        'assignment_for(api_keys,text)', 'assignment_required(api_keys,text)', 'assignment_to_change(bytea,text)',
        'audit(text,integer,integer,bigint,text,jsonb)', 'audit_change()', 'audit_expiry()', 'audit_grading()',
        'audit_refusals()', 'audit_submission(text,bigint,jsonb)', 'audit_table(regclass,text,text,text)',
        'audited_fields(jsonb)', 'auditor_add(regrole)', 'auditor_patience()', 'base64url(bytea)', 'blob_store(bytea)',
        'blobs_forget(bytea[])', 'bucket(text,double precision)', 'commit_durably()', 'copy_needs()',
        'costs_attempt(bigint,numeric)', 'course_configure(integer,jsonb)', 'course_named(text)',
        'course_of_version(integer)', 'course_time(text,text,text,boolean)', 'end_stalled_auditors()',
        'enqueue_run(runs,integer,text)', 'erasable_sha256(audit_log)', 'finish_run(queue,jsonb)',
        'finish_version(queue,bytea,text,bigint)', 'give_up(uuid,text)', 'grade_json(grade)',
        'held_entry(uuid,bigint,integer)', 'hmac_sha256(bytea,text)',
        'is_after(timestamp with time zone,timestamp with time zone,interval)', 'is_known_student(integer,text)',
        'is_unfinished(bigint)', 'job_of(submissions,assignments,boolean)', 'key_find(bytea,text)', 'key_issue(api_keys)',
        'key_named(text)', 'key_note_use(api_keys)', 'last_close(assignments)', 'late_of(submissions,assignments,boolean)',
        'lateness(assignments,text,timestamp with time zone,timestamp with time zone,integer)',
        'link_path(text,api_keys,text,text,timestamp with time zone)', 'link_signature(text,text)',
        'link_to_report(api_keys,jsonb)', 'lose_claim(queue,text)', 'next_for(nodes,uuid)', 'node_register(jsonb)',
        'penalty_for(assignments,integer,interval)', 'percentage(numeric,numeric)', 'pseudonym(integer,text)',
        'queue_info()', 'random_secret()', 'receipt(api_keys,assignments,submissions)', 'refusal(text)', 'refuse_change()',
        'release_silent_workers()', 'report_percentage(jsonb)', 'require(boolean,text)', 'row_sha256(audit_log)',
        'seal_sha256(bytea,audit_seals)', 'shown_percents(jsonb)', 'stage_of(assignments,text)',
        'student_report(jsonb,integer)', 'student_summary(assignments,text)', 'suits(text[],text[],text[])',
        'tally_sealed()', 'terms_of(assignments,text)', 'unsealed_seconds()', 'version_of(versions)',
        'whole_number(jsonb,text,integer)']),
    ('type', '{}', ARRAY[
        'grade', 'lateness']),
    ('view', '{gradespool_admin,gradespool_auditor}', ARRAY[
        'audit_discrepancies', 'audit_trail', 'gradebook', 'keys', 'policies', 'refused_requests', 'run_history',
        'student_terms']),
    ('view', '{gradespool_admin}', ARRAY[
        'node_states', 'webhook_failures']),
    ('view', '{}', ARRAY[
        'current_keys', 'extended', 'histogram_bounds', 'live_workers', 'pending_refusals', 'ready_nodes', 'series',
        'stranded'])
) objects (kind, grantees, signatures);
