"""The database decides who may do what, even if the program that calls it does not."""
import json
import uuid

import psycopg2
import pytest

from course import Course, answer
from helpers import make_zip
from stack import credentials

pytestmark = pytest.mark.promise_2

# Stated here, and not taken from sql/, so that a function that is added there needs a decision.
FOR_ANYONE = {"authenticate", "note_refusal"}
# Each has its own proof, or relies on the API's check of a platform's signature.
FOR_LTI = {f"lti_{name}" for name in ("register", "keys", "unsigned", "signed", "login", "expect", "may_fetch_keys",
                                      "keep_keys", "launch", "setup", "connect", "pick")}
FOR_MONITORS = FOR_ANYONE | FOR_LTI | {"health", "overview", "metrics"}
FOR_READERS = {"status", "job", "upload", "handouts", "handout"}
FOR_SENDERS = {"begin_submit", "submit", "cancel", "upload_link", "course_link", "jobe_file", "jobe_run"}
FOR_CLIENTS = FOR_MONITORS | FOR_READERS | FOR_SENDERS | {"assignments", "submissions", "student", "leaderboard",
                                                          "jobe_languages"}
FOR_OVERVIEW = FOR_READERS | {"student", "student_history", "assignment_overview", "history", "grades", "uploads"}
FOR_ASSISTANTS_LINK = FOR_OVERVIEW | {"assignments", "gradebook", "gradebook_part", "roster", "teams", "extend",
                                      "adjust", "lti_status", "lti_retry"}
FOR_ASSISTANTS = FOR_CLIENTS - FOR_SENDERS | FOR_ASSISTANTS_LINK | {"overview_link", "staff_link"}
FOR_UPLOAD = FOR_READERS | {"begin_submit", "submit", "submissions"}
FOR_LINKS = {"report": {"status", "job"}, "upload": FOR_UPLOAD, "course": FOR_UPLOAD | {"student"},
             "overview": FOR_OVERVIEW,
             "staff": FOR_ASSISTANTS_LINK | {"override", "release", "regrade", "regrade_status", "hand_in", "publish",
                                             "version", "settings", "set_settings", "set_roster", "set_teams",
                                             "lti_change", "similar", "similar_start", "similar_pair"}}
FOR_AUDITORS = {"audit_verify", "audit_checkpoint", "grades", "standing", "add_days", "rfc3339", "report_sha256"}
FOR_ADMINS = FOR_AUDITORS | {"key_create", "key_rotate", "key_revoke", "webhook_add", "webhook_remove",
                             "webhook_resend", "retention_set", "student_erase", "audit_seal", "node_drain",
                             "service_state", "backlog", "schema_digests", "lti_invite", "lti_platform_add",
                             "lti_platform_allow", "lti_platform_remove", "lti_key_rotate", "course_copied_from"}
FUNCTIONS = "FROM pg_proc WHERE pronamespace = 'gradespool'::regnamespace"


def names(api, condition, *values):
    return {name for name, in api.sql(f"SELECT proname {FUNCTIONS} AND {condition}", *values)}


def test_each_roles_rights_on_each_function(api):
    def entry_points(program):
        return {f"call_{name}" for name in names(api, "starts_with(proname, %s)", f"{program}_")} | {"schema_digests"}
    expected = {"public": set(), "gradespool_api": entry_points("api"), "gradespool_worker": entry_points("worker"),
                "gradespool_scaler": {"backlog"}, "gradespool_auditor": FOR_AUDITORS, "gradespool_admin": FOR_ADMINS}
    assert {role: names(api, "has_function_privilege(%s, oid, 'EXECUTE')", role) for role in expected} == expected
    assert names(api, "provolatile = 'v'") & FOR_AUDITORS == set()
    assert names(api, "prosecdef") <= set().union(*expected.values())
    assert names(api, "prosecdef") <= names(api, "'search_path=gradespool, pg_temp' = ANY (proconfig)")
    assert names(api, "proname ~ '^call_'") == names(api, "'enable_seqscan=off' = ANY (proconfig)")


def link(url):
    page, token = url.split("/")[-2:]
    return {"page": page, "token": token}


def outcome(api, caller, function, *values):
    """The refusal's name, or else the answer."""
    try:
        answered = api.enter(f"api_{function}", *values, caller=caller)[0][0]
    except psycopg2.Error as error:
        return error.diag.message_primary
    return answered.get("refusal", answered) if isinstance(answered, dict) else answered


def admitted(api, caller):
    """Null arguments make most functions fail, but only once they have let the caller in."""
    functions = api.sql(f"SELECT substr(proname, 5), pronargs - 1 {FUNCTIONS} AND proname ~ '^api_'")
    with api.one_connection("api"):
        return {name for name, count in functions if outcome(api, caller, name, *[None] * count) not in ("key", "link")}


@pytest.fixture
def term(api):
    """A course whose student sam has a job in each of two assignments."""
    course = Course(api)
    for name in ("lab", "exam"):
        course.publish(name, attempts=3)
    return course, course.grade("lab", "sam", answer(10)), course.grade("exam", "sam", answer(20))


def staff_link(course, page, user=None):
    route = f"/{page}-link" if page in ("course", "staff") else f"/assignments/lab/{page}-link"
    reply = course.api.call("POST", route, key=course.staff_key, user=user)
    return link(reply.json()["url"])


def test_a_key_or_a_link_reaches_only_its_own_functions(api, term):
    course, job, _ = term
    every = {name.removeprefix("api_") for name in names(api, "proname ~ '^api_'")}
    assert admitted(api, credentials(course.staff_key)) == every
    assert admitted(api, credentials(course.key, "sam")) == FOR_CLIENTS
    assert admitted(api, credentials(api.new_key("monitor", course.name))) == FOR_MONITORS
    links = {"report": link(api.job(job["id"], key=course.staff_key, user=None)["report_url"]),
             **{page: staff_link(course, page, "sam") for page in ("upload", "course", "overview", "staff")}}
    assert admitted(api, credentials(api.new_key("assistant", course.name))) == FOR_ASSISTANTS
    assert {page: admitted(api, links[page]) - FOR_ANYONE for page in links} == FOR_LINKS
    for nobody in ({}, credentials("wrong", "sam"), {"page": "overview"}, links["upload"] | {"page": "overview"},
                   {"role": "staff", "course_id": 1}, credentials(course.staff_key) | {"page": "report"}):
        assert admitted(api, nobody) <= {"note_refusal", "health"} | FOR_LTI, nobody
    api.sql("UPDATE gradespool.api_keys SET revoked_at = now() WHERE secret_sha256 = sha256(%s)",
            course.staff_key.encode())
    assert [admitted(api, each) for each in links.values()] == 5 * [{"note_refusal"}]


def test_a_link_reaches_only_its_own_subject_and_student(api, term):
    course, job, other_job = term
    report, upload = link(job["report_url"]), staff_link(course, "upload", "kim") | {"username": "sam"}
    shown = outcome(api, report, "status", job["id"])["job"]
    assert shown["id"] == job["id"] and "report_url" not in shown
    assert outcome(api, report, "status", other_job["id"]) == "job_unknown"
    assert outcome(api, upload, "submissions", "lab")["submissions"] == []
    assert outcome(api, upload, "submissions", "exam") == "no_such_assignment"
    assert outcome(api, upload, "submit", uuid.uuid4().hex, "exam", "a.zip", make_zip(answer(1)), None, 99, "grade",
                   None, "0") == "assignment_unknown"
    overview = staff_link(course, "overview")
    assert outcome(api, overview, "assignment_overview", "lab")["students"] == 1
    assert outcome(api, overview, "assignment_overview", "exam") == "no_such_assignment"
    assert "sha256" not in json.dumps(outcome(api, overview, "authenticate"))


def test_a_name_with_no_row_is_nobody_elses_and_gets_a_row_only_with_its_work(api, term):
    course, *_ = term
    listing = course.get("/assignments/lab/submissions", "Sam")
    assert (listing["grade"], listing["submissions"], listing["attempts_left"]) == (None, [], 3)
    assert course.post("absent", "lee", answer(1)).status_code == 400
    course.grade("lab", "Sam", answer(30))
    assert course.grades("lab") == {"sam": 10, "Sam": 30}
    assert api.sql("SELECT p.username FROM gradespool.students p JOIN gradespool.courses c ON c.id = p.course_id "
                   "WHERE c.name = %s ORDER BY p.id", course.name) == [("sam",), ("Sam",)]


def test_a_submission_counts_for_its_owners_and_names_its_sender(api, term):
    course, job, other_job = term
    api.sql("""SET search_path = gradespool;
               INSERT INTO owners SELECT s.assignment_id, student_enrol(a.course_id, 'kim'), s.id
               FROM submissions s JOIN assignments a ON a.id = s.assignment_id WHERE s.job_id = %s""", job["id"])
    assert course.grades("lab") == {"sam": 10, "kim": 10} and course.grades("exam") == {"sam": 20}
    listing = course.get("/assignments/lab/submissions", "kim")
    assert (listing["attempts_left"], [each["username"] for each in listing["submissions"]]) == (2, ["sam"])
    assert outcome(api, link(listing["submissions"][0]["report_url"]), "status", job["id"])["attempts_left"] == 2
    assert api.get(f"/status/{other_job['id']}", key=course.key, user="kim").status_code == 403
    assert api.actions(job["id"])[-1] == "owner_added"
    assert api.sql("SELECT * FROM gradespool.audit_discrepancies WHERE job_id = %s", job["id"]) == []
    course.ctl("regrade", "lab")
    assert api.value("SELECT count(*) FROM gradespool.run_history WHERE job_id = %s", job["id"]) == 2
    api.sql("SELECT gradespool.student_erase('kim', %s)", course.name)
    assert course.grades("lab") == {"sam": 10}
