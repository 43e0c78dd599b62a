"""Migrations, and programs that meet another schema than their own."""
import contextlib
import hashlib
import subprocess

import psycopg2.errors
import pytest

from helpers import ECHO, ECHO_SUITE
from stack import PROGRAMS, ROOT, describe_node, wait_until

# A migration that was released never changes. Add a line for a new one.
DIGESTS = {
    "001_tables.sql": "5488db5d2bcf0a7d07680a2ef2230ca52c99c0b106f1355beb373ab4b15bca00",
    "002_constraints.sql": "0313499994ebc003c3ced63ad4da6849c0e4b19727692da987bfa464b5ad394b",
    "003_people.sql": "c5f3d85a540098907fd3abc19eeae3814fc092ff42b70a1418211b4b6cc4927d",
    "004_visible_first.sql": "dbae94b5927788a09501f4439721ee77ab7e29111b5befc57662d8102949c18d",
    "005_waiting.sql": "d0a06e6137ca60bd8564fe56ca9d6efe49a438d7c01d7809e1dbea7daaa3e3d6",
    "006_names.sql": "b7d76d2dcc9d4bf0039f63a8f1b2c66ba98a756635b03cf036dfc2a7a8a8a8b7",
    "007_exposures.sql": "8a4f3cb71c6a6551368c1e5dce5183612f23167bc06ef82243ee3de00e0bfbdb",
    "008_announcements.sql": "7ce4fc73351afcb44ed9713c052b30848a31039e4527bdab3ca87598f5d15c7c",
    "009_allowances.sql": "67f66650b575e99006207dbf33667c15e1bc0fabaa8e7459e2c35a52cc41e03c",
    "010_giving_way.sql": "ad33ec25e49df4d49ce725ad1dc264bafde99c3322c863ddec8eb3e82234d0b8",
    "011_course_pages.sql": "6c44088aec0193aec59c7f4aea2e52063eb4ea61d61843b59f3b3ab96359fee8",
    "012_lti.sql": "87d8711d80832da6c146d4c09b4081cd875e5f3b4203a9d19ddc926066c7aa92",
    "013_similarity.sql": "fa7d10aab64a31261fbded6b44c2987f5d4277de4d5d28cbdb14bf228b042003",
}


def test_the_migrations_are_as_they_were_released():
    found = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in (ROOT / "sql/migrations").iterdir()}
    assert found == DIGESTS


def test_migrating_twice_changes_nothing(api):
    identity = "SELECT 'gradespool.gradebook'::regclass::oid"
    before = api.value(identity)
    assert api.stack.gradectl("migrate", capture_output=True, text=True).stdout.startswith("Applied 0 migrations")
    assert api.value(identity) == before


@pytest.mark.parametrize("change, constraint", [
    ("INSERT INTO queue (version_id, course_id, priority) VALUES (%(version)s, 1, 1)", "priority_suits_the_work"),
    ("INSERT INTO queue (version_id, assignment_id, course_id, priority, labels, cores, memory) "
     "VALUES (-1, 1, 1, 0, '{}', 1, 0)", "queue_version_id_fkey"),
    ("INSERT INTO assignments (course_id, name, live_version_id) VALUES (1, 'thief', %(version)s)",
     "live_version_is_its_own")])
def test_impossible_rows_are_refused(api, change, constraint):
    version = api.value("SELECT live_version_id FROM gradespool.assignments WHERE name = %s", api.publish(ECHO_SUITE))
    untriggered = "ALTER TABLE queue DISABLE TRIGGER copy_needs;" * ("-1" in change)
    with pytest.raises(psycopg2.IntegrityError, match=constraint):
        api.sql(f"SET search_path = gradespool; {untriggered} {change % {'version': version}}")


@pytest.mark.parametrize("change, message", [
    ("INSERT INTO gradespool.migrations VALUES (99, 'newer')", "a schema that this program does not know"),
    ("DELETE FROM gradespool.migrations WHERE number > 1", "too old; run gradectl migrate")])
def test_programs_do_not_start_on_another_schema(own_api, change, message):
    api = own_api()
    api.stack.stop("graderd")
    api.sql(change)
    assert api.get("/health").status_code == 503
    for program, settings in (("gradespool.fcgi", "api.json"), ("graderd", "graderd.json")):
        done = subprocess.run([PROGRAMS / program, "--config", api.stack.folder / settings], capture_output=True,
                              text=True, timeout=60)
        assert done.returncode == 1 and message in done.stderr


def test_running_programs_stop_writing_when_the_schema_changes(own_api):
    api = own_api()
    api.publish(ECHO_SUITE, "echo")
    api.grade("echo", ECHO)
    waiters = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'gradespool.loaded_schema'::regclass"
    with contextlib.closing(psycopg2.connect(api.stack.database())) as migration:
        # As `migrate` would. The calls that wait for it began under the old schema.
        migration.cursor().execute("LOCK gradespool.loaded_schema; UPDATE gradespool.loaded_schema SET sha256 = 'new'")
        wait_until(lambda: len(api.sql(waiters)) >= 3, "the workers to wait")
        beats = api.sql("SELECT id, heartbeat_at FROM gradespool.workers ORDER BY id")
        migration.commit()
    refused = api.post("echo", ECHO)
    assert (refused.status_code, refused.json()["error"]) == (503, "The database's schema does not match this program")
    assert api.stack.children["graderd"].wait(60) != 0 and "another release's functions" in api.stack.log("graderd")
    assert api.sql("SELECT id, heartbeat_at FROM gradespool.workers ORDER BY id") == beats
    assert api.value("SELECT count(*) FROM gradespool.submissions") == 1

    api.stack.gradectl("migrate", check=True, stdout=subprocess.DEVNULL)
    api.submit("echo", ECHO)
    assert api.enter("worker_claim", "00000000-0000-0000-0000-000000000001", describe_node())


def test_a_function_that_returns_null_fails_only_its_request(own_api):
    api = own_api()
    api.sql("""
        SET search_path = gradespool;
        CREATE OR REPLACE FUNCTION api_assignments(who caller) RETURNS jsonb LANGUAGE sql RETURN NULL::jsonb;
        CREATE OR REPLACE FUNCTION api_status(who caller, job text) RETURNS jsonb LANGUAGE sql RETURN NULL::jsonb""")
    paths = ("/assignments", "/status/x?wait=1", "/status/x/upload", "/queue")
    assert [api.get(path).status_code for path in paths] == [500, 500, 500, 200]
    assert "api_assignments returned NULL" in api.stack.log("api")
