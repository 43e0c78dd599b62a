-- Publishing an assignment.

CREATE FUNCTION version_of(version versions) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object('version', version.number, 'state', version.state, 'log', coalesce(version.log, ''));

-- Raise it when workers come to prepare something that older versions lack. Edition 2 has decoys, and 3 handouts.
CREATE FUNCTION current_edition() RETURNS integer LANGUAGE sql IMMUTABLE RETURN 3;

-- The answer says whose grades that changes.
CREATE FUNCTION settings_apply(assignment assignments, settings jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    course courses := (SELECT c FROM courses c WHERE c.id = assignment.course_id);
    new_course courses := course_configured(course, settings -> 'course');
    new_assignment assignments := assignment_configured(assignment, new_course.time_zone, settings);
    wanted integer;
    before grade[];
BEGIN
    IF (new_course, new_assignment) IS NOT DISTINCT FROM (course, assignment) THEN
        RETURN '{"changes": []}';
    END IF;
    IF new_course IS NOT DISTINCT FROM course AND course.late_days = 0 THEN
        wanted := assignment.id;
    END IF;
    before := ARRAY(SELECT grades(course.id, wanted, NULL, false));
    PERFORM note_exposures(assignment), settings_store(new_course, new_assignment);
    RETURN jsonb_build_object('changes', grade_changes(assignment, before, ARRAY(SELECT grades(course.id, wanted, NULL, false))))
           || regrades_catch_up(assignment, NULL);
END $$;

-- Dates as staff would write them, in the course's zone. `usual_seconds` go without saying.
CREATE FUNCTION written_time(moment timestamptz, zone text, usual_seconds text) RETURNS text LANGUAGE sql STABLE
RETURN regexp_replace(to_char(moment AT TIME ZONE zone, 'YYYY-MM-DD"T"HH24:MI:SS'), usual_seconds || '$', '');

CREATE FUNCTION api_settings(who caller, assignment_name text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    assignment assignments := assignment_required(who, assignment_name);
    course courses := (SELECT c FROM courses c WHERE c.id = who.course_id);
BEGIN
    RETURN rules_json(assignment) || jsonb_build_object(
        'open', written_time(assignment.open_at, course.time_zone, ':00'),
        'due', written_time(assignment.due_at, course.time_zone, ':59'),
        'close', written_time(nullif(assignment.close_at, assignment.due_at), course.time_zone, ':59'),
        'attempts', assignment.attempts, 'leaderboard', assignment.has_leaderboard,
        'time_zone', course.time_zone, 'late_days', course.late_days);
END $$;

-- The policy alone, as `api_publish` takes it.
CREATE FUNCTION api_set_settings(who caller, assignment_name text, settings jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments := assignment_to_change(who, assignment_name);
BEGIN
    SELECT * INTO assignment FROM assignments a WHERE a.id = assignment.id FOR NO KEY UPDATE;
    RETURN settings_apply(assignment, settings);
END $$;

-- The policy changes at once. The files become a new version, unless they are those of the last one. Settings with no
-- `enabled` leave the policy as it is, and those with no `options` the options. With `is_new`, it replaces nothing.
CREATE FUNCTION api_publish(who caller, assignment_name text, settings jsonb, bundle bytea) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    assignment assignments;
    version versions;
    digest bytea;
    changes jsonb := '{"changes": []}';
    live versions;
    rebuild boolean := coalesce((settings -> 'rebuild')::boolean, false);
BEGIN
    PERFORM commit_durably();
    INSERT INTO assignments (course_id, name) VALUES (who.course_id, assignment_name) ON CONFLICT DO NOTHING;
    SELECT * INTO assignment FROM assignments a WHERE a.course_id = who.course_id AND a.name = assignment_name
    FOR NO KEY UPDATE;
    SELECT * INTO live FROM versions v WHERE v.id = assignment.live_version_id;
    digest := blob_store(bundle);
    IF settings ? 'is_new' AND live.id IS NOT NULL THEN
        PERFORM require(live.bundle_sha256 = digest, 'The course has an assignment with this id already');
    ELSIF settings ? 'enabled' THEN
        changes := settings_apply(assignment, settings);
    END IF;
    settings := jsonb_build_object('options', coalesce(live.options, '{}')) || settings;

    SELECT * INTO version FROM versions v WHERE v.assignment_id = assignment.id AND v.state <> 'failed'
    ORDER BY v.number DESC LIMIT 1;
    IF version.bundle_sha256 = digest AND version.options = settings -> 'options' AND version.edition = current_edition()
       AND NOT rebuild THEN
        RETURN version_of(version) || changes || '{"unchanged": true}';
    END IF;
    INSERT INTO versions (assignment_id, number, bundle_sha256, options, rebuilds_image, key_id, edition)
    SELECT assignment.id, coalesce(max(v.number), 0) + 1, digest, settings -> 'options', rebuild, who.key_id,
           current_edition()
    FROM versions v WHERE v.assignment_id = assignment.id
    RETURNING * INTO version;
    INSERT INTO queue (version_id, course_id, priority) VALUES (version.id, who.course_id, 0);
    NOTIFY gradespool_work;
    RETURN version_of(version) || changes;
END $$;

CREATE FUNCTION api_version(who caller, assignment_name text, version_number integer) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    version versions;
    required text[];
BEGIN
    SELECT v.* INTO version FROM versions v JOIN assignments a ON a.id = v.assignment_id
    WHERE a.course_id = who.course_id AND a.name = assignment_name AND v.number = version_number;
    IF NOT FOUND THEN
        RETURN refusal('version_unknown');
    END IF;
    required := ARRAY(SELECT jsonb_array_elements_text(version.options -> 'requires'));
    RETURN version_of(version) || jsonb_build_object(
        'workers', (SELECT coalesce(sum(n.cores), 0) FROM ready_nodes n WHERE suits(n.labels, n.dedicated_to, required)));
END $$;
