"""What release 0.9.0 stored opens whole. tests/upgrade/term.py made the dump, with that release's programs."""
import contextlib
import json
import random
import re
import subprocess

import psycopg2.errors
import pytest

from helpers import Api
from stack import PROGRAMS, ROOT, Stack, credentials, describe_node, postgres_program, wait_until

FACTS = json.loads((ROOT / "tests/upgrade/0.9.0.json").read_text())
VIEWS = ("audit_trail", "run_history", "gradebook", "policies", "student_terms", "keys", "refused_requests",
         "audit_discrepancies", "webhook_failures", "node_states", "audit_log", "audit_seals", "results")
ASSIGNMENTS = ("suite", "grader-py", "gradescope", "image", "data")


@pytest.fixture
def old(tmp_path):
    """A stack in which only PostgreSQL runs, with the database of 0.9.0. A fresh one is beside it, as `fresh`."""
    stack = Stack()
    try:
        stack.create_cluster()
        stack.start_postgres()
        stack.create_database()
        stack.psql("ALTER DATABASE gradespool RENAME TO fresh; CREATE DATABASE gradespool", "postgres")
        subprocess.run([postgres_program("pg_restore"), "--exit-on-error", "-d", stack.database(),
                        ROOT / "tests/upgrade/0.9.0.dump"], check=True)
        stack.key, stack.staff_key = FACTS["old_key"], FACTS["staff_key"]
        yield Api(stack, tmp_path)
    finally:
        stack.down()


def migrate(api):
    done = api.stack.gradectl("migrate", capture_output=True, text=True)
    return done.stderr if done.returncode else None


def views(api):
    """Less the columns that they have gained."""
    gained = {"gradebook": ["is_pending", "name", "adjustment", "adjustment_comment"], "run_history": ["owners"],
              "audit_trail": ["person"]}
    return {view: api.sql(f"SELECT to_jsonb(v) - %s::text[] FROM gradespool.{view} v ORDER BY 1", gained.get(view, []),
                          login="keeper") for view in VIEWS}


def schema_of(api, name="gradespool"):
    """As the catalog describes it: tables, constraints, code, settings, owners and rights."""
    dump = subprocess.run([postgres_program("pg_dump"), "--schema-only", api.stack.database(name=name)],
                          capture_output=True, text=True, check=True).stdout
    return re.sub(r"^\\(un)?restrict .*", "", dump, flags=re.MULTILINE)


@pytest.mark.slow
def test_a_term_goes_on_after_the_upgrade(old, receiver):
    old.sql("UPDATE gradespool.webhooks SET url = %s", receiver.url)
    before = views(old)
    [(link,)] = old.sql("SET search_path = gradespool; SELECT link_path('upload', k, 'suite', 'sam', now() + '1 day') "
                        "FROM api_keys k WHERE k.secret_sha256 = sha256(%s)", FACTS["old_key"].encode())
    assert all(before[view] for view in VIEWS if view not in ("audit_discrepancies", "node_states"))
    assert migrate(old) is None
    assert views(old) == before
    assert old.value("SELECT intact FROM gradespool.audit_verify(%s)", FACTS["checkpoint"])

    old.sql("SELECT gradespool.webhook_resend()", login="keeper")
    old.stack.start_api()
    old.stack.start_web()
    old.stack.start_graderd()
    for key in (FACTS["old_key"], FACTS["new_key"]):
        assert old.finished(FACTS["waiting_job"], key=key, user="Sam")["report"]["score"] > 0
    old.finished(FACTS["waiting_job"], key=FACTS["staff_key"], user=None)
    assert old.value("SELECT score = max_score FROM gradespool.run_history WHERE job_id = %s", FACTS["waiting_job"])
    assert "<bdi>sam</bdi>" in old.get(link).text and "Submissions" in old.get(link).text
    wait_until(lambda: not old.sql("SELECT 1 FROM gradespool.webhook_outbox"), "the deliveries")
    assert {json.loads(body)["username"] for *_, body in receiver.received.queue} >= {"sam", "Sam", "Zoë"}

    for assignment in ASSIGNMENTS:
        old.stack.gradectl("regrade", assignment, check=True, stdout=subprocess.DEVNULL)
    pairs = old.sql("""
        SELECT old.assignment, old.score, old.max_score, new.score, new.max_score
        FROM gradespool.run_history old JOIN gradespool.run_history new USING (job_id, version)
        WHERE old.run_id <= %s AND new.run_id > old.run_id AND new.stands""",
                    max(row["run_id"] for row, in before["results"]))
    assert {assignment for assignment, *_ in pairs} == set(ASSIGNMENTS) and len({pair[1:3] for pair in pairs}) > 4
    assert [pair for pair in pairs if pair[1:3] != pair[3:5]] == []
    old.sql("SELECT gradespool.student_erase('Zoë', %s), gradespool.audit_seal()", FACTS["course"], login="keeper")
    assert old.value("SELECT intact FROM gradespool.audit_verify(%s)", FACTS["checkpoint"])
    assert old.sql("SELECT * FROM gradespool.audit_discrepancies") == []


# In the tables of 0.9.0.
OLD_SUBMISSION = """
    WITH s AS (INSERT INTO submissions (job_id, assignment_id, username, key_id, upload_sha256, filename, size, mode,
                                        received_at)
               SELECT gen_random_uuid(), a.id, %(user)s, 1, '', 'work.zip', 0, %(mode)s,
                      a.due_at + %(hours)s * interval '1 h'
               FROM assignments a WHERE a.name = %(assignment)s RETURNING *),
         r AS (INSERT INTO runs (submission_id, version_id)
               SELECT s.id, a.live_version_id FROM s JOIN assignments a ON a.id = s.assignment_id RETURNING *)
    INSERT INTO results (run_id, submission_id, status, fault, score, max_score, counts, shown_percents, report)
    SELECT id, submission_id, report ->> 'status', report ->> 'fault', (report ->> 'score')::numeric,
           (report ->> 'max_score')::numeric, report ? 'tests' AND %(mode)s = 'grade' AND NOT report ? 'unmet',
           shown_percents(report), report
    FROM r, (SELECT %(report)s::jsonb) given (report)"""


def random_report(chance, is_late):
    if chance.random() < 0.15:
        return {"status": "failed", "fault": chance.choice(["grader", "submission"])}
    most = chance.choice([2, 2, 2, 0])
    least = min(is_late, most)
    tests = [{"name": visibility, "visibility": visibility, "score": chance.randint(least, most), "max_score": most}
             for visibility in ("visible", chance.choice(["visible", "hidden", "after_published"]))]
    return {"status": "completed", "tests": tests, "score": sum(test["score"] for test in tests),
            "max_score": 2 * most} | ({"unmet": ["visible"]} if chance.random() < 0.1 else {})


def add_random_term(api, chance, users):
    """With no late zero, and no late work under an override, on which 0.9.0 spent late days."""
    with contextlib.closing(psycopg2.connect(api.stack.database())) as connection, connection.cursor() as cursor:
        cursor.execute("SET search_path = gradespool")
        for number, assignment in enumerate(ASSIGNMENTS):
            cursor.execute(
                "UPDATE assignments SET due_at = timestamptz '2026-03-26 22:59:59Z' + %s * interval '1 day', "
                "close_at = '2099-01-01', counts = %s, late_per = %s, late_percent = %s, late_most = %s, attempts = 9, "
                "has_leaderboard = true WHERE name = %s RETURNING id",
                [number // 2, ("best", "latest")[number == 1], chance.choice(["day", "hour", "once"]),
                 chance.choice([0, 2, 25, 25]), chance.choice([50, 100]), assignment])
            [(assignment_id,)] = cursor.fetchall()
            for user in users:
                is_overridden = chance.random() < 0.1
                latest = 0 if is_overridden else 100
                for hours in sorted(chance.randint(-30, latest) for _ in range(chance.randint(0, 4))):
                    cursor.execute(OLD_SUBMISSION, {
                        "user": user, "assignment": assignment, "hours": hours,
                        "report": json.dumps(random_report(chance, hours > 0)),
                        "mode": chance.choice(["grade"] * 9 + ["check"])})
                if chance.random() < 0.2:
                    cursor.execute("INSERT INTO extensions VALUES (%s, %s, %s)",
                                   [assignment_id, user, chance.randint(1, 3)])
                if is_overridden:
                    cursor.execute("INSERT INTO overrides VALUES (%s, %s, 77, 'why')", [assignment_id, user])
        connection.commit()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_random_term_has_the_same_grades_and_replies_after_the_upgrade(old, seed):
    users = [f"{name}{number}" for name in ("kim", "Kim") for number in range(20)]
    add_random_term(old, random.Random(seed), users)
    asked = [(FACTS["staff_key"], None, "gradebook")]
    for assignment in ASSIGNMENTS:
        asked += [(FACTS["staff_key"], None, "grades", assignment)]
        asked += [(FACTS["staff_key"], None, "uploads", assignment, "false")]
        asked += [(FACTS["old_key"], "sam", "leaderboard", assignment)]
        asked += [(FACTS["old_key"], user, "submissions", assignment) for user in [*users, "nobody"]]

    def lasting(reply, shape):
        """The fields that the older reply had, less those that depend on the clock."""
        if isinstance(shape, list | tuple) and len(shape) == len(reply):
            return [lasting(*pair) for pair in zip(reply, shape)]
        if isinstance(shape, dict) and isinstance(reply, dict):
            return {key: lasting(reply[key], shape[key]) for key in shape
                    if key not in ("next_allowed_at", "report_url", "updated_at")}
        return reply

    def old_reply(key, user, function, *values):
        values = [*values, user] if user else values
        return old.sql(f"SELECT gradespool.api_{function}(sha256(%s){', %s' * len(values)})", key.encode(), *values,
                       login="api")
    before, replies = views(old), [old_reply(*each) for each in asked]
    histograms = {name: old_reply(FACTS["staff_key"], None, "assignment_overview", name)[0][0]["histogram"]
                  for name in ASSIGNMENTS}
    assert migrate(old) is None
    assert views(old) == before
    for (key, user, function, *values), reply in zip(asked, replies):
        values += [None] * (function == "uploads")
        today = old.enter(f"api_{function}", *values, caller=credentials(key, user))
        assert lasting(today, reply) == lasting(reply, reply), (function, user)
    for assignment in ASSIGNMENTS:
        [(overview,)] = old.enter("api_assignment_overview", assignment, caller=credentials(FACTS["staff_key"]))
        assert overview["histogram"] == histograms[assignment]


def test_a_name_that_was_stored_untidy_stays_and_is_found_by_its_tidy_form(old):
    untidy = "Rene\u0301e\u00a0Roy\u00a0"
    old.sql("INSERT INTO gradespool.overrides SELECT id, %s, 77, 'why' FROM gradespool.assignments "
            "WHERE name = 'suite'", untidy)
    assert migrate(old) is None
    for name in (untidy, "Ren\u00e9e Roy"):
        [(own,)] = old.enter("api_submissions", "suite", caller=credentials(FACTS["old_key"], name))
        assert own["grade"] == 77
    assert (untidy,) in old.sql("SELECT username FROM gradespool.gradebook")


def test_an_upgraded_schema_is_a_fresh_one_and_old_programs_stop(old):
    with contextlib.closing(psycopg2.connect(old.stack.database("worker"))) as running:
        running.autocommit = True
        claim = "SELECT gradespool.worker_heartbeat(gen_random_uuid(), %s, NULL)"
        running.cursor().execute(claim, [describe_node()])
        done = old.stack.gradectl("nodes", capture_output=True, text=True)
        assert "that of 0.9.0; run gradectl migrate" in done.stderr
        assert migrate(old) is None
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            running.cursor().execute(claim, [describe_node()])
    assert schema_of(old) == schema_of(old, "fresh")
    for table in ("migrations (number, sha256)", "code_objects (kind, signature)", "tallies (series)"):
        name, columns = table.split(" ", 1)
        listing = f"SELECT {columns} FROM gradespool.{name} ORDER BY 1"
        assert old.stack.psql(listing) == old.stack.psql(listing, "fresh")


def test_what_a_site_made_and_granted_stays(old):
    old.sql("""
        CREATE ROLE registrar; CREATE ROLE dean; CREATE ROLE everything;
        GRANT USAGE ON SCHEMA gradespool TO registrar, dean;
        GRANT SELECT ON gradespool.gradebook, gradespool.results TO registrar WITH GRANT OPTION;
        GRANT EXECUTE ON FUNCTION gradespool.grades, gradespool.key_revoke TO registrar;
        GRANT SELECT (course, assignment) ON gradespool.policies TO dean;
        GRANT SELECT ON gradespool.node_states TO gradespool_auditor;
        SET ROLE registrar; GRANT SELECT ON gradespool.gradebook TO dean; RESET ROLE;
        ALTER DEFAULT PRIVILEGES IN SCHEMA gradespool GRANT EXECUTE ON FUNCTIONS TO everything;
        CREATE VIEW gradespool.faults AS SELECT run_id, fault FROM gradespool.results;
        CREATE FUNCTION gradespool.seven(text) RETURNS integer LANGUAGE sql RETURN 7;
        CREATE FUNCTION gradespool.api_of_the_site() RETURNS integer LANGUAGE sql RETURN 8""")
    questions = """
        SET ROLE registrar; SELECT count(grade) FROM gradespool.gradebook; RESET ROLE;
        SET ROLE dean; SELECT count(assignment) FROM gradespool.policies; SELECT gradespool.seven(''); RESET ROLE;
        SELECT count(*), gradespool.api_of_the_site() FROM gradespool.faults;
        SELECT has_table_privilege('registrar', 'gradespool.gradebook', 'SELECT WITH GRANT OPTION'),
               has_table_privilege('dean', 'gradespool.policies', 'SELECT'),
               has_table_privilege('gradespool_auditor', 'gradespool.node_states', 'SELECT'),
               has_function_privilege('registrar', 'gradespool.key_revoke(text)', 'EXECUTE'),
               has_function_privilege('everything', 'gradespool.key_revoke(text)', 'EXECUTE')"""
    before = old.stack.psql(questions)
    assert before.endswith("t|f|t|t|f")
    # Once from 0.9.0, and once as any later release would.
    for _ in range(2):
        assert migrate(old) is None
        assert old.stack.psql(questions) == before
        old.sql("UPDATE gradespool.loaded_schema SET sha256 = 'another'")
    deans_right = "SELECT has_table_privilege('dean', 'gradespool.gradebook', 'SELECT')"
    assert old.value(deans_right)
    old.sql("REVOKE SELECT ON gradespool.gradebook FROM registrar CASCADE")
    assert not old.value(deans_right)


def test_a_view_of_the_sites_own_is_named_and_nothing_changes(old):
    old.sql("""CREATE SCHEMA office;
               CREATE VIEW office.failing AS SELECT * FROM gradespool.gradebook WHERE grade < 50;
               CREATE MATERIALIZED VIEW gradespool.stamps AS SELECT gradespool.rfc3339(now());
               CREATE VIEW office.senders AS SELECT username FROM gradespool.submissions""")
    before = schema_of(old)
    assert "view gradespool.stamps, view office.failing. Nothing was changed" in migrate(old)
    assert schema_of(old) == before
    old.sql("DROP VIEW office.failing; DROP MATERIALIZED VIEW gradespool.stamps")
    before = schema_of(old)
    assert "office.senders" in migrate(old)
    assert schema_of(old) == before


def test_a_superuser_who_upgrades_leaves_everything_to_the_schemas_owner(old):
    old.sql("CREATE ROLE owner")
    old.sql("CREATE DATABASE owned OWNER owner")
    subprocess.run([postgres_program("pg_restore"), "--exit-on-error", "--no-owner", "--role=owner", "-d",
                    old.stack.database(name="owned"), ROOT / "tests/upgrade/0.9.0.dump"], check=True)
    old.stack.gradectl("migrate", old.stack.database(name="owned"), check=True, stdout=subprocess.DEVNULL)
    assert set(re.findall(r"OWNER TO (\w+)", schema_of(old, "owned"))) == {"owner"}


@pytest.mark.slow
def test_migrate_gives_up_on_a_lock_names_its_holder_and_lets_others_work_meanwhile(old):
    with contextlib.closing(psycopg2.connect(old.stack.database("auditor"))) as reader:
        reader.cursor().execute("SELECT count(*) FROM gradespool.run_history")
        with subprocess.Popen([PROGRAMS / "gradectl", "migrate", old.stack.database()], stderr=subprocess.PIPE,
                              text=True) as migration:
            wait_until(lambda: old.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "migrate to wait")
            old.sql("SELECT gradespool.key_create('meanwhile')", login="keeper")
            assert migration.poll() is None
            assert "still in use by auditor (process" in migration.stderr.read()
    assert migrate(old) is None
