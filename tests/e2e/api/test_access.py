"""Keys and database roles reach what they should, and nothing else."""
import contextlib
import hashlib
import itertools
import re
import subprocess

import psycopg2.errors
import pytest

from course import Course, answer
from helpers import ECHO_SUITE, make_tar, make_zip
from stack import ROOT, postgres_program, wait_until

pytestmark = pytest.mark.promise_2

JOBE = "/jobe/index.php/restapi"
PREFIXES = {"JOBE ": JOBE, "PAGES ": "/pages/", "VIEWS ": "/pages/*/*/", "LTI ": "/lti/", "": ""}
ROUTES = [(method, PREFIXES[prefix] + path, access) for method, prefix, path, access in
          re.findall(r'{"([A-Z]+)", (\w+ |)"([^"]*)", (\w+),', (ROOT / "cgi-bin/routes.c").read_text())]
# Stated here, and not taken from the table, so that a route that is added to it needs a decision.
OPEN = {"/health", "/openapi.json", "/pages/assets/*", "/lti/jwks", "/lti/lti.js"}
# No key opens these.
BY_PLATFORM = {"/lti/register", "/lti/launch", "/lti/setup"}
FOR_MONITORS = OPEN | {"/version", "/config", "/metrics", "/queue"}
FOR_ASSISTANTS = {"/grades", "/staff-link", "/status/*/history", *(f"/assignments/*/{path}" for path in (
    "overview-link", "overview", "grades", "uploads", "files", "extension", "adjustment"))}
# An assistant can get these two, and not post them.
LISTS = {"/roster", "/assignments/*/teams"}
FOR_STAFF = FOR_ASSISTANTS | LISTS | {"/assignments/*", *(f"/assignments/*/{path}" for path in (
    "versions/*", "override", "release", "regrades", "regrades/*", "hand-in", "similar", "similar/*"))}
FOR_SENDERS = {"/submit", "/course-link", "/assignments/*/upload-link"}
ASKS = {"extension": {"username": "owner", "attempts": 1}, "override": {"username": "owner", "grade": 1, "reason": "x"},
        "release": {"released": True}, "regrades": {},
        "runs": {"run_spec": {"language_id": "c", "sourcecode": "", "file_list": [["secretfile", "name"]]}}}


@pytest.mark.slow
def test_no_route_crosses_a_course_a_role_or_a_student(own_api):
    api = own_api()  # the walk with no key uses up the address's allowance of bad keys
    course, other = Course(api), Course(api)
    course.publish("lab", attempts=9, leaderboard=True, description="course-secret")
    job = course.grade("lab", "owner", answer(77))
    regrade = api.call("POST", "/assignments/lab/regrades", key=course.staff_key, json={}).json()["id"]
    assert api.call("PUT", f"{JOBE}/files/secretfile", key=course.key, json={"file_contents": "AA=="}).ok
    api.get(f"/assignments/lab/regrades/{regrade}?wait=30", key=course.staff_key)
    names = {"status": job["id"], "assignments": "lab", "versions": "1", "regrades": regrade, "files": "secretfile",
             "assets": "style.css", "pages": "staff", "similar": "1"}

    walks = itertools.count()

    def walk(key, user):
        # nginx gives each link an allowance, which two walks with one would use up.
        token = job["report_url"].rpartition("/")[2] + "x" * next(walks)
        for method, route, _ in sorted(ROUTES, key=lambda row: row[0] == "PUT"):
            body = {"json": ASKS.get(route.rstrip("/").rpartition("/")[2], {"file_contents": "AA=="})}
            if route == "/submit":
                body = {"files": {"file": make_zip(answer(1))}, "data": {"assignment_id": "lab"}}
            elif route == "/assignments/*":
                body = {"files": {"bundle": make_tar(ECHO_SUITE),
                                  "settings": (None, '{"description": "", "enabled": true, "options": {}}')}}
            path = re.sub(r"(\w+)/\*", lambda match: f"{match[1]}/{names[match[1]]}", route)
            path = path.replace("*", token)
            # No page reads a username, and with one nginx would count all these against a student's allowance.
            named = None if route.startswith(("/pages/", "/lti/")) else user
            reply = api.call(method, path, key=key, user=named, **(body if method in ("POST", "PUT") else {}))
            assert reply.status_code < 500, (route, reply.text)
            yield method, route, reply

    def changes():
        return api.sql("SELECT action, username FROM gradespool.audit_trail WHERE course = %s AND actor LIKE 'key:%%' "
                       "ORDER BY id", course.name)
    assert len(ROUTES) == (ROOT / "cgi-bin/routes.c").read_text().count(", handle_")
    monitor, before = api.new_key("monitor", course.name), changes()
    assert {route for _, route, reply in walk(None, "owner") if reply.ok} == OPEN
    for user in ("owner", None):
        assert {route for _, route, reply in walk(monitor, user) if reply.ok} == FOR_MONITORS
    for key, user in ((other.key, "owner"), (other.staff_key, None), (other.staff_key, "owner")):
        for method, route, reply in walk(key, user):
            assert not re.search(f"course-secret|{job['id']}|{regrade}", reply.text), route
            assert not (reply.ok and route.startswith("/status")), route
    assert api.call("HEAD", f"{JOBE}/files/secretfile", key=api.new_key(course="third")).status_code == 404
    assert changes() == before
    for _, route, reply in walk(course.key, "stranger"):
        assert route in OPEN or not re.search(f"{job['id']}|\"owner\"", reply.text), route
        assert (reply.status_code == 403) == (route in FOR_STAFF | BY_PLATFORM or route.startswith("/status") or
                                              route.startswith("/pages") and route not in OPEN), route
    assert {username for action, username in changes()[len(before):] if action != "jobe_run"} == {"stranger"}
    for method, route, reply in walk(api.new_key("assistant", course.name), "owner"):
        may = route not in FOR_STAFF - FOR_ASSISTANTS | FOR_SENDERS or (route in LISTS and method == "GET")
        assert may or reply.status_code == 403, route
    done = {action for action, username in changes()[len(before):] if username != "stranger"}
    assert done - {"jobe_run"} == {"extension_granted"}
    refused = {(method, route) for method, route, reply in walk(course.staff_key, "owner")
               if reply.status_code in (401, 403)}
    assert refused == {(method, route) for method, route, access in ROUTES
                       if access.endswith("LINK") or route in BY_PLATFORM}


def test_a_secret_is_in_no_table_and_no_log(own_api):
    api = own_api()
    api.sql("ALTER SYSTEM SET log_statement = 'all'")
    api.sql("SELECT pg_reload_conf()")
    secrets = [api.value("SELECT gradespool.key_create('hashed')"), api.value("SELECT gradespool.key_rotate('hashed')")]
    assert [api.get("/queue", key=secret).status_code for secret in secrets] == [401, 200]
    dump = subprocess.run([postgres_program("pg_dump"), api.stack.database()], capture_output=True, text=True).stdout
    api.stack.stop("web")
    logs = "".join(path.read_text() for path in api.stack.folder.glob("*.log"))
    assert "key_rotate" in logs and hashlib.sha256(secrets[1].encode()).hexdigest() in dump
    assert [secret for secret in secrets if secret[4:] in dump + logs] == []
    assert hashlib.sha256(secrets[1].encode()).hexdigest() not in str(api.sql("SELECT * FROM gradespool.audit_log"))


def test_rotating_revoking_and_expiry_take_effect_at_once(api):
    def keep(call):
        return api.sql(f"SELECT gradespool.{call}", login="keeper")[0][0]

    def states():
        return [state for state,
                in api.sql("SELECT state FROM gradespool.keys WHERE name = 'rotated' ORDER BY created_at")]
    first = keep("key_create('rotated', expires_at => '2099-01-01')")
    with pytest.raises(psycopg2.Error, match="there is a key named rotated already"):
        keep("key_create('rotated')")
    second = keep("key_rotate('rotated', interval '1 day')")
    assert api.get("/queue", key=first).ok
    assert api.get("/queue", key=second).ok and states() == ["overlapping", "current"]
    assert api.value("SELECT max(expires_at)::date::text FROM gradespool.keys WHERE name = 'rotated'") == "2099-01-01"
    keep("key_revoke('rotated')")
    assert [api.get("/queue", key=key).status_code for key in (first, second)] == [401, 401]
    third = keep("key_create('rotated', 'monitor', expires_at => now() + interval '1 h')")
    assert api.get("/queue", key=third, user=None).ok
    api.sql("UPDATE gradespool.api_keys SET expires_at = now() WHERE name = 'rotated' AND role = 'monitor'")
    assert api.get("/queue", key=third).status_code == 401 and states() == ["revoked", "revoked", "expired"]
    assert api.sql("SELECT action, actor FROM gradespool.audit_trail WHERE key_name = 'rotated' ORDER BY id") == [
        (f"key_{action}", "sql:keeper") for action in ("created", "changed", "rotated", "revoked", "revoked", "created")
    ] + [("key_changed", "sql:admin")]


def test_last_use_is_written_once_a_minute(api):
    key = api.value("SELECT gradespool.key_create('watched')")
    last_use = "SELECT last_used_at FROM gradespool.keys WHERE name = 'watched'"
    assert api.value(last_use) is None and api.get("/queue", key=key).ok
    first = api.value(last_use)
    assert first and api.get("/queue", key=key).ok and api.value(last_use) == first
    api.sql("UPDATE gradespool.key_uses SET used_at = used_at - interval '61 s'")
    assert api.get("/queue", key=key).ok and api.value(last_use) > first


def relations(api, login, privileges):
    query = ("SELECT relname FROM pg_class WHERE relnamespace = 'gradespool'::regnamespace AND relkind IN ('r', 'v') "
             "AND has_table_privilege(%s, oid, %s)")
    return {name for name, in api.sql(query, login, privileges)}


@pytest.mark.parametrize("login", ["api", "worker"])
def test_a_service_role_reads_no_table(api, login):
    assert relations(api, login, "SELECT") == set()


@pytest.mark.parametrize("login", ["api", "worker", "keeper", "auditor"])
def test_no_role_writes_a_table_or_reads_a_secret(api, login):
    assert relations(api, login, "INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER") == set()
    for statement in ("SELECT * FROM gradespool.api_keys", "SELECT * FROM gradespool.link_secret",
                      "SELECT * FROM gradespool.webhooks", "SELECT * FROM gradespool.blobs",
                      "SELECT options FROM gradespool.versions", "CREATE TABLE gradespool.mine ()",
                      "SELECT gradespool.audit('submitted', 1, 1, 1, 'x', '{}')",
                      "SELECT gradespool.auditor_add('api')",
                      "SELECT gradespool.call_api_gradebook('', '{}')" if login != "api"
                      else "SELECT gradespool.call_worker_upkeep('', '')",
                      "SELECT gradespool.key_create('mine')" if login != "keeper"
                      else "DELETE FROM gradespool.audit_log"):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            api.sql(f"BEGIN READ WRITE; {statement}", login=login)


def test_no_view_shows_a_webhooks_secret(api):
    api.sql("SELECT gradespool.webhook_add('http://127.0.0.1:9/token?x=token', %s)", Course(api).name)
    for login in ("keeper", "auditor"):
        contents = str([api.sql(f"SELECT * FROM gradespool.{name}", login=login)
                        for name in relations(api, login, "SELECT")])
        assert "127.0.0.1:9" in contents and not re.search("gsw_|=token", contents)


def test_an_auditor_cannot_hold_a_snapshot_for_long_even_with_an_owner_who_is_no_superuser(own_api):
    api = own_api()
    api.sql(f"CREATE ROLE owner LOGIN CREATEROLE PASSWORD '{api.stack.passwords.setdefault('owner', 'owner')}'")
    api.sql("CREATE DATABASE owned OWNER owner")
    if api.value("SELECT current_setting('server_version_num')::integer") >= 160000:
        api.sql("GRANT gradespool_auditor, auditor TO owner WITH ADMIN TRUE, INHERIT FALSE")
    api.stack.gradectl("migrate", api.stack.database("owner", "owned"), check=True)
    with contextlib.ExitStack() as stack:
        def connect(login):
            connection = stack.enter_context(contextlib.closing(psycopg2.connect(api.stack.database(login, "owned"))))
            connection.autocommit = True
            return connection.cursor()
        owner = connect("owner")
        owner.execute("SELECT gradespool.auditor_add('auditor'); CREATE OR REPLACE FUNCTION "
                      "gradespool.auditor_patience() "
                      "RETURNS interval LANGUAGE sql RETURN interval '0'")
        auditor, keeper = connect("auditor"), connect("keeper")
        auditor.execute(
            "SELECT current_setting('statement_timeout'), current_setting('idle_in_transaction_session_timeout')")
        assert auditor.fetchone() == ("10min", "1min")
        for session in (auditor, keeper):
            session.execute(
                "BEGIN ISOLATION LEVEL REPEATABLE READ; SET idle_in_transaction_session_timeout = 0; SELECT 1")
        connect("worker").execute("SELECT gradespool.call_worker_upkeep(%s, 'test')", [api.stack.schema])
        holders = ("SELECT usename FROM pg_stat_activity WHERE datname = 'owned' AND backend_xmin IS NOT NULL "
                   "AND usename IS NOT NULL")
        wait_until(lambda: api.sql(holders) == [("keeper",)], "the end of the auditor's session")
