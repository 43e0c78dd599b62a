import contextlib
import hashlib
import re
import subprocess

import psycopg2
import pytest

from course import Course, answer
from helpers import make_zip
from stack import ROOT, postgres_program, wait_until

pytestmark = pytest.mark.promise_5

VERIFY = "SELECT intact, problem, row_id FROM gradespool.audit_verify(%s)"
INTACT = [(True, None, None)]


def seal(api):
    api.sql("SELECT gradespool.audit_seal()", login="keeper")
    return api.sql("SELECT gradespool.audit_checkpoint()", login="auditor")[0][0]


def dump(api, *options):
    return subprocess.run([postgres_program("pg_dump"), *options, api.stack.database()], capture_output=True,
                          check=True).stdout


@contextlib.contextmanager
def transaction(api):
    """The owner's, and rolled back."""
    with contextlib.closing(psycopg2.connect(api.stack.database())) as connection:
        cursor = connection.cursor()

        def run(statement, *values):
            cursor.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None
        yield run


def busy_term(api):
    course = Course(api, late_days=1)
    terms = {"due": "2025-01-10", "close": "2025-02-01", "late_penalty": {"percent": 10}}
    course.publish("lab1", **terms)
    jobs = {student: course.receive("lab1", student, answer(percent) | {"name.txt": student * 99},
                                    "2025-01-13 10:00+01")
            for student, percent in (("sam", 80), ("kim", 60))}
    course.ctl("extend", "lab1", "sam", "--days", "1", "--reason", "sam was ill")
    course.ctl("override", "lab1", "kim", "75", "--reason", "appeal")
    course.ctl("regrade", "lab1", "--user", "sam")
    assert course.post("lab1", "sam", answer(1)).status_code == 403
    return course, jobs


def test_changes_made_by_hand_are_recorded_in_their_transaction(api):
    course, jobs = busy_term(api)
    lab = course.id_of("lab1")
    with transaction(api) as run:
        [(start,)] = run("SELECT max(id) FROM gradespool.audit_log")
        run(f"""UPDATE gradespool.assignments SET attempts = 3 WHERE id = {lab};
                UPDATE gradespool.overrides SET grade = 99 WHERE assignment_id = {lab};
                DELETE FROM gradespool.extensions WHERE assignment_id = {lab};
                UPDATE gradespool.courses SET late_days = 9 WHERE name = '{course.name}';
                UPDATE gradespool.api_keys SET role = 'staff', secret_sha256 = 'x' WHERE name = 'client';
                UPDATE gradespool.versions SET options = '{{}}' WHERE assignment_id = {lab};
                UPDATE gradespool.assignments SET live_version_id = NULL WHERE id = {lab};
                UPDATE gradespool.link_secret SET secret = 'x'""")
        rows = run("SELECT action, actor, course, username, detail FROM gradespool.audit_trail "
                   "WHERE id > %s AND login = 'admin' ORDER BY id", start)
    assert [row[0] for row in rows] == ["policy_changed", "override_changed", "extension_removed", "course_changed",
                                        "key_changed", "version_changed", "published", "link_secret_changed"]
    assert rows[1] == ("override_changed", "sql:admin", course.name, "kim", {"grade": 99, "was": {"grade": 75}})
    assert rows[4][4] == {"name": "client", "role": "staff", "secret_sha256": "not shown",
                          "was": {"role": "client", "secret_sha256": "not shown"}}
    course.store([("lab1", "forged", "now", 100)])
    assert api.sql("SELECT action, actor FROM gradespool.audit_trail WHERE id > %s AND login = 'admin' ORDER BY id",
                   start) == [
        ("submitted", "sql:admin"), ("result_recorded", "sql:admin")]


def test_an_admin_cannot_pass_for_a_key(api):
    api.sql("SET gradespool.actor = 'key:staff'; SELECT gradespool.key_create('passed-off')", login="keeper")
    assert api.value("SELECT actor FROM gradespool.audit_trail WHERE key_name = 'passed-off'") == "sql:keeper"


@pytest.mark.parametrize("statement", [
    "DELETE FROM audit_log", "TRUNCATE audit_log", "UPDATE audit_seals SET sha256 = ''", "UPDATE results SET score = 0",
    "UPDATE submissions SET received_at = now()", "UPDATE runs SET version_id = 1", "TRUNCATE overrides",
    "UPDATE blobs SET content = ''", "TRUNCATE queue"])
def test_even_the_owner_cannot_rewrite_history_by_accident(api, statement):
    with pytest.raises(psycopg2.Error, match="cannot be changed"):
        api.sql(f"SET search_path = gradespool; {statement}")


def test_verifying_names_the_first_altered_or_missing_row(api):
    seal(api)
    course, jobs = busy_term(api)
    seal(api)
    api.new_key()
    checkpoint = seal(api)
    assert api.sql(VERIFY, checkpoint, login="auditor") == INTACT
    row, later = (api.value("SELECT id FROM gradespool.audit_trail WHERE course = %s AND action = %s", course.name,
                            action)
                  for action in ("extension_granted", "override_set"))
    [(last_seal, last_row)] = api.sql("SELECT number, ids[1] FROM gradespool.audit_seals WHERE number = %s",
                                      checkpoint.partition(":")[0])
    cut = (f"DELETE FROM audit_log WHERE id >= {last_row}; DELETE FROM audit_seals WHERE number >= {last_seal};")
    for tampering, problem, named in (
            (f"UPDATE audit_log SET detail = '{{}}' WHERE id IN ({row}, {later})", "was altered", row),
            (f"UPDATE audit_log SET at = at + interval '1 us' WHERE id = {later}", "was altered", later),
            (f"UPDATE audit_log SET actor = 'x' WHERE id = {later}; DELETE FROM audit_log WHERE id = {row}",
             "is missing", row),
            ("UPDATE audit_log l SET erased_sha256 = erasable_sha256(l), username = NULL, detail = NULL, salt = NULL "
             f"WHERE id = {row}", "was altered", row),
            ("INSERT INTO audit_log (id, actor, action, detail) OVERRIDING SYSTEM VALUE VALUES (-5, '', '', '{}')",
             "no seal", -5),
            (f"UPDATE audit_seals SET row_sha256s[1] = '' WHERE number = {last_seal}", f"seal {last_seal} was altered",
             last_row),
            (cut, "and so is its seal", last_row),
            (f"{cut} UPDATE audit_unsealed SET ids = ids + '{{[{last_row},)}}'", "matches the checkpoint", None)):
        with transaction(api) as run:
            run(f"SET session_replication_role = replica; SET search_path = gradespool; {tampering}")
            [(intact, found, found_row)] = run(VERIFY, checkpoint)
        assert (intact, found_row) == (False, named) and problem in found, tampering
    with transaction(api) as run:
        assert run("SELECT * FROM gradespool.audit_discrepancies") == []
        run("SET session_replication_role = replica; UPDATE gradespool.results SET score = score + 1 WHERE run_id = "
            "(SELECT run_id FROM gradespool.run_history WHERE job_id = %s)", jobs["kim"]["id"])
        assert run("SELECT job_id, what FROM gradespool.audit_discrepancies") == [(jobs["kim"]["id"], "result")]


def test_graderd_seals_even_a_row_that_commits_after_later_ones(api):
    with transaction(api) as run:
        run("SELECT gradespool.key_create('slow-to-commit')")
        api.new_key()
        seal(api)
        run("COMMIT")
    row = api.value("SELECT id FROM gradespool.audit_trail WHERE key_name = 'slow-to-commit'")
    wait_until(lambda: api.sql("SELECT 1 FROM gradespool.audit_seals WHERE %s = ANY (ids)", row), "a seal")
    assert api.sql(VERIFY, None) == INTACT


def test_refusals_are_counted_within_a_bound_and_then_enter_the_log(own_api):
    api = own_api()
    course = Course(api)
    course.publish("lab", due="2025-01-01")
    assert [course.post("lab", "sam", answer(1)).status_code for _ in range(3)] == [403] * 3
    assert api.get("/queue", key="gsk_guessed").status_code == 401
    listing = ("SELECT count, course, assignment, username, address, route, status, reason FROM "
               "gradespool.refused_requests "
               "WHERE address = '127.0.0.1' ORDER BY first_at")
    expected = [(3, course.name, "lab", "sam", "127.0.0.1", "POST /submit", 403,
                 "This assignment closed at 2025-01-01 23:59:59 CET."),
                (1, None, None, None, "127.0.0.1", "GET /queue", 401, "Invalid or missing API key")]
    assert api.sql(listing, login="auditor") == expected
    api.sql("SELECT gradespool.call_api_note_refusal(%s, '{}', 'GET /queue', 401, 'x', NULL, n::text) "
            "FROM generate_series(1, 3000) n", api.stack.schema, login="api")
    assert api.sql("SELECT count(*) <= 2 * 102, sum(count) FROM gradespool.refused_requests") == [(True, 3004)]
    api.sql("UPDATE gradespool.refusal_counts SET hour = hour - interval '2 h'")
    api.enter("worker_upkeep", "test")
    wait_until(lambda: not api.sql("SELECT 1 FROM gradespool.refusal_counts"), "the end of the hour")
    assert api.sql(listing, login="auditor") == expected


def test_each_question_of_the_auditors_page_gets_an_answer(own_api):
    api = own_api()
    course, jobs = busy_term(api)
    api.sql("UPDATE gradespool.courses SET name = 'cs101' WHERE name = %s", course.name)
    course.publish("lab2")
    course.grade("lab2", "sam", {"answer.txt": "no number"})
    checkpoint = seal(api)
    questions = re.findall(r"^### \d+\. .*?```sql\n(.*?)```", (ROOT / "docs/audit.md").read_text(), re.M | re.S)
    answers = [str(api.sql(query.replace("JOB", jobs["sam"]["id"]).replace("CHECKPOINT", checkpoint), login="auditor"))
               for query in questions]
    upload = api.get(f"/status/{jobs['sam']['id']}/upload", key=course.key, user="sam").content
    expected = [hashlib.sha256(upload).hexdigest(), "host@sha256:", "Decimal('72')", "sam was ill",
                "'2025-01-10T22:59:59+00:00'",
                "closed at", "'grader'", "'current'", "sql:admin", "True, None"]
    assert len(answers) == 10 and [want for want, got in zip(expected, answers) if want not in got] == []


def test_uploads_expire_only_when_told_and_grades_stay(own_api):
    api = own_api()
    course, other = Course(api), Course(api)
    shared, own = make_zip(answer(50)), make_zip(answer(60))
    for each in (course, other):
        each.publish("lab")
    old, older = (course.receive("lab", user, upload, "2020-01-01") for user, upload in (("a", shared), ("b", own)))
    kept = other.receive("lab", "a", shared, "2020-01-01")
    course.grade("lab", "c", answer(70))
    assert api.enter("worker_expire_uploads") == [(False,)]
    api.sql("SELECT gradespool.retention_set(%s, '1 year')", course.name, login="keeper")
    api.stack.stop("graderd")
    api.stack.start_graderd()
    wait_until(lambda: api.get(f"/status/{old['id']}/upload", key=course.key, user="a").status_code == 410,
               "the expiry")
    assert api.get(f"/status/{kept['id']}/upload", key=other.key, user="a").content == shared
    assert api.sql("SELECT 1 FROM gradespool.blobs WHERE content = %s", own) == []
    assert "1. Grades that changed: 0.\nLeft as they were, since their uploads have expired: 2." in course.ctl(
        "regrade", "lab")
    assert "have expired: 2" in course.ctl("download", "lab", "out")
    assert course.grades("lab") == {"a": 50, "b": 60, "c": 70}
    assert "upload_expired" in course.ctl("explain", older["id"])


@pytest.mark.slow
def test_an_erased_student_leaves_no_trace_and_a_restored_dump_verifies(own_api):
    api = own_api()
    course, jobs = busy_term(api)
    api.sql("UPDATE gradespool.refusal_counts SET hour = hour - interval '2 h'")
    api.enter("worker_upkeep", "test")
    course.post("lab1", "sam", answer(1))
    checkpoint = seal(api)
    course.publish("lab2")
    running = course.post("lab2", "sam", answer(1) | {"pause.txt": "1"}).json()["job_id"]
    api.await_claim(running)
    upload = api.get(f"/status/{jobs['sam']['id']}/upload", key=course.key, user="sam").content
    traces = [rb"\bsam\b", jobs["sam"]["id"].encode(), upload.hex().encode(),
              hashlib.sha256(upload).hexdigest().encode()]
    assert all(re.search(trace, dump(api, "--data-only")) for trace in traces)
    assert api.sql("SELECT gradespool.student_erase('sam', %s)", course.name, login="keeper") == [(2,)]
    course.grade("lab2", "kim", answer(5))
    api.stack.stop("graderd")
    assert [trace for trace in traces if re.search(trace, dump(api, "--data-only"))] == []
    with pytest.raises(psycopg2.Error, match="holds nothing of that student"):
        api.sql("SELECT gradespool.student_erase('sam', %s)", course.name)
    seal(api)
    questions = (f"SELECT * FROM gradespool.audit_verify('{checkpoint}'); SELECT * FROM gradespool.audit_discrepancies;"
                 "SELECT assignment, username, grade FROM gradespool.gradebook")
    before = api.stack.psql(questions)
    assert re.fullmatch(r"t\|\|\|\d+\|0\nlab1\|kim\|75\nlab2\|kim\|5", before)

    api.sql("CREATE DATABASE restored")
    subprocess.run([postgres_program("pg_restore"), "--exit-on-error", "-d", api.stack.database(name="restored")],
                   input=dump(api, "-Fc"), check=True)
    assert api.stack.psql(f"SET timezone = 'Asia/Tokyo'; SET datestyle = German; {questions}", "restored") == before
    assert api.stack.psql("SELECT 1 FROM gradespool.key_create('after'); SELECT gradespool.audit_seal();"
                          "SELECT intact FROM gradespool.audit_verify()", "restored").split() == ["1", "1", "t"]
