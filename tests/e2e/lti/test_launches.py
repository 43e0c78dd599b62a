"""Who gets in, as whom, and where to."""
import base64
import json
import re
import uuid

import psycopg2.errors
import pytest

from course import Course
from lms import ASSISTANT, FLAWS, LTI, MEMBERSHIP, STUDENT, TEACHER, form_of, member
from stack import wait_until


@pytest.fixture
def term(api, lms):
    """A course with one assignment, and the id of the platform's course that is linked to it."""
    course, context = Course(api), uuid.uuid4().hex
    course.publish("lab", due="2098-01-01", description="first lab")
    lms.connect(context, course)
    return course, context


def scope_of(page):
    return re.search(r"/pages/(\w+)/", page.url)[1] if page.ok else page.status_code


@pytest.mark.promise_2
def test_each_bad_launch_is_refused_and_each_good_one_audited(api, lms, term):
    course, context = term
    sam = "sam", STUDENT, context, "one", {"assignment": "lab"}
    for flaw, message in FLAWS:
        page = lms.launch(*sam, flaw=flaw)
        assert page.status_code in (400, 403) and message in page.text, (flaw, page.text)
    browser, other = lms.browser(), lms.browser()
    lms.token_form(other, *sam)
    form = lms.token_form(browser, *sam)
    senders = lms.browser(), other, browser, browser
    assert [scope_of(each.post(*form)) for each in senders] == [403, 403, "upload", 403]
    assert browser.get(f"{api.stack.tls_url}/lti/login?iss=https://other.example&login_hint=1").status_code == 403
    assert api.sql("SELECT actor, assignment, detail ->> 'subject' FROM gradespool.audit_trail WHERE course = %s "
                   "AND username = 'sam' AND action = 'launched'", course.name) == [
        (f"lti:{lms.name}", "lab", "id-sam")]

    second = {f"{LTI}deployment_id": "2"}
    api.sql("SELECT gradespool.lti_platform_allow(%s, deployment => '2')", lms.name, login="keeper")
    assert "has not been set up" in lms.launch(*sam, claims=second).text
    for roles, scope in ((TEACHER, "staff"), (ASSISTANT, "staff"), ([f"{MEMBERSHIP}#Mentor"], 403),
                         ([*STUDENT, ASSISTANT[1]], "upload"),
                         ([*STUDENT, MEMBERSHIP.replace("membership", "institution/person#Instructor")], "upload")):
        page = lms.launch("kim", roles, *sam[2:])
        assert scope_of(page) == scope and ("New assignment" in page.text) == (roles == TEACHER)
    assert scope_of(lms.launch("kim", ASSISTANT, context)) == 403


@pytest.mark.promise_2
def test_no_course_or_person_can_name_anothers(api, lms, term):
    course, context = term
    course.ctl("override", "lab", "sam", "70", "--reason", "on paper")
    typed = {"assignment": "lab", "history": context, "course": course.name, "username": "sam"}
    setup = lms.launch("stranger", TEACHER, "elsewhere", "one", typed)
    assert course.name not in setup.text and "<b>elsewhere" not in setup.text
    for attempt in ({"choice": "copy", "taught": course.name}, {"choice": "link", "key": course.key},
                    {"choice": "link", "taught": course.name}):
        assert lms.post(setup, **attempt).status_code == 403
    assert "This course has none yet" in lms.post(setup, choice="new", time_zone="Asia/Tokyo").text
    assert lms.post(setup, do="pick", assignment="lab").status_code == 404
    assert scope_of(lms.launch("sam", STUDENT, "elsewhere", "one", typed)) == 403

    # A username finds the student whom the course had, but only for the first subject who brings it.
    assert "70%" in lms.launch("sam", STUDENT, context, "one", typed).text
    for user, claims in (("lee", {}), ("sam", {"sub": "id-other"})):
        page = lms.launch(user, STUDENT, context, "one", typed, claims)
        assert page.ok and "70%" not in page.text


def test_next_terms_copy_has_the_assignments_and_asks_for_dates(api, lms, term):
    course, context = term
    launch = f"{context}-2", "one", {"assignment": "lab", "history": f"{context},older"}
    lms.launch("sam", STUDENT, context, *launch[1:])
    assert scope_of(lms.launch("sam", STUDENT, *launch)) == 403
    setup = lms.launch("teacher", TEACHER, *launch)
    assert re.search('<option value="([^"]*)"', setup.text)[1] == course.name
    assert lms.post(setup, choice="copy", taught=course.name).ok
    wait_until(lambda: "/settings?id=lab" in lms.launch("teacher", TEACHER, *launch).url, "the copy")
    [(copy,)] = api.sql("SELECT course FROM gradespool.audit_trail WHERE detail ->> 'other' = %s "
                        "AND detail ->> 'choice' = 'copy'", course.name)
    assert api.sql("SELECT assignment, enabled, due_at, time_zone FROM gradespool.policies WHERE course = %s",
                   copy) == [("lab", False, None, "Europe/Berlin")]
    assert api.sql("SELECT username FROM gradespool.people WHERE course = %s", copy) == [("teacher",)]
    assert api.get("/assignments/lab/similar", key=api.new_key("staff", copy)).json()["has_earlier"]


def test_the_roster_and_due_dates_come_from_the_platform_and_erasure_takes_them(api, lms, term):
    course, context = term

    def read_roster(*members):
        lms.control(members={context: members})
        assert lms.post(page, change="retry").ok

    def listed():
        query = "SELECT username, role FROM gradespool.people WHERE course = %s AND is_listed"
        return dict(api.sql(query, course.name))
    page = lms.launch("teacher", TEACHER, context, "one", {"assignment": "lab"})
    page = lms.browser().get(page.url.replace("/assignment?id=lab", "/platform"))
    staff = member("teacher", ["Instructor"]), member("ta", ASSISTANT)
    read_roster(*staff, *(member(f"s{number}") for number in range(110)), member("gone", status="Inactive"),
                member("parent", ["Mentor"]), {"user_id": {}, "roles": 1}, 7)
    wait_until(lambda: len(listed()) == 112, "three pages")
    read_roster(*staff, member("s1"))
    wait_until(lambda: listed() == {"teacher": "staff", "ta": "assistant", "s1": "student"}, "the others to leave")

    def due_after_launch(given, link="one"):
        assert lms.launch("s1", STUDENT, context, link, {"assignment": "lab", "due_at": given}).ok
        rows = api.sql("SELECT due_at::date::text FROM gradespool.student_terms WHERE course = %s", course.name)
        return rows[0][0] if rows else None
    dates = "2098-03-01T12:00:00Z", "2098-02-01T12:00:00+01:00", "2098-02-31T12:00:00Z", "2097-01-01T12:00:00Z"
    assert [due_after_launch(each) for each in dates] == ["2098-03-01", "2098-02-01", "2098-02-01", None]
    assert [due_after_launch(dates[0]), due_after_launch(dates[3], "two"), due_after_launch(dates[3])] == [
        "2098-03-01", "2098-03-01", None]
    course.ctl("extend", "lab", "s1", "--due", "2098-04-01 12:00")
    assert [due_after_launch(each) for each in dates[:2]] == ["2098-04-01"] * 2
    assert [due_after_launch(each) for each in ("2098-05-01T12:00:00Z", dates[3])] == ["2098-05-01", "2098-04-01"]

    api.sql("SELECT gradespool.student_erase('s1', %s)", course.name)
    assert api.sql("SELECT 1 FROM gradespool.lti_members WHERE subject = 'id-s1' UNION ALL "
                   "SELECT 1 FROM gradespool.audit_log WHERE detail::text LIKE '%%id-s1\"%%'") == []


@pytest.mark.promise_2
def test_moodles_non_editing_teacher_is_an_assistant_through_each_reading_of_the_roster(api, lms, term):
    course, context = term
    tutor = "tutor", TEACHER, context, "one", {"assignment": "lab"}
    platform = lms.launch("teacher", *tutor[1:])
    platform = lms.browser().get(platform.url.replace("/assignment?id=lab", "/platform"))

    def read_roster(role, newcomer):
        lms.control(members={context: [member("teacher", ["Instructor"]), member("tutor", [role]), member(newcomer)]})
        assert lms.post(platform, change="retry").ok
        wait_until(lambda: api.sql("SELECT 1 FROM gradespool.people WHERE course = %s AND username = %s",
                                   course.name, newcomer), "the roster")
    opened = lms.launch(*tutor)
    read_roster("Learner", "sam")
    for page in (lms.browser().get(opened.url), lms.launch(*tutor)):
        assert scope_of(page) == "staff" and "New assignment" not in page.text
    read_roster("Instructor", "kim")
    assert "New assignment" in lms.launch(*tutor).text


@pytest.mark.promise_2
def test_a_listed_assistant_gains_nothing_by_switching_roles(api, lms, term):
    course, context = term
    (api.folder / "roster.csv").write_text("username,role\ntutor,assistant\n")
    course.ctl("roster", "roster.csv")
    for roles, scope in ((TEACHER, "staff"), (STUDENT, "upload"), (TEACHER, "staff")):
        page = lms.launch("tutor", roles, context, "one", {"assignment": "lab"})
        assert scope_of(page) == scope and "New assignment" not in page.text


def test_an_invitation_works_once_and_our_keys_rotate_out_of_everybodys_sight(api, lms, term):
    def published():
        return lms.browser().get(f"{api.stack.tls_url}/lti/jwks").json()["keys"]

    def signer():
        picker = lms.launch("teacher", TEACHER, term[1])
        token = form_of(lms.post(picker, do="pick", assignment="lab"))[1]["JWT"]
        return json.loads(base64.urlsafe_b64decode(token.split(".")[0] + "=="))["kid"]
    assert lms.register(f"{api.stack.tls_url}/lti/register?invitation=guess").status_code == 403
    invitation = api.stack.tls_url + api.value("SELECT gradespool.lti_invite('second')")
    elsewhere = f"https://127.0.0.1:{lms.port}/.well-known/openid-configuration"
    for changes, message in (({"openid_configuration": "file:///nothing"}, "starts with https://"),
                             ({"openid_configuration": f"{lms.url}/none"}, "HTTP status 404"),
                             ({"openid_configuration": elsewhere}, "another site as its issuer"),
                             ({"registration_token": "a\r\nb: c"}, "malformed"),
                             ({"registration_token": "wrong"}, "HTTP status 401")):
        assert message in lms.register(invitation, **changes).text
    assert [lms.register(invitation).status_code for _ in range(2)] == [200, 403]
    api.sql("SELECT gradespool.lti_platform_remove('second')", login="keeper")

    [old] = published()
    assert set(old) == {"kty", "alg", "use", "kid", "n", "e"}
    api.sql("SELECT gradespool.lti_key_rotate()", login="keeper")
    [_, new] = published()
    assert signer() == old["kid"]
    api.sql("UPDATE gradespool.lti_keys SET signs_until = now() WHERE signs_until IS NOT NULL")
    assert signer() == new["kid"] and published() == [old, new]
    # That skipped the day in which a platform learns of the new key, and other tests share this one.
    api.sql("DELETE FROM gradespool.lti_keys WHERE signs_until IS NULL; "
            "UPDATE gradespool.lti_keys SET signs_until = NULL, published_until = NULL")
    secret = api.value("SELECT jwk ->> 'd' FROM gradespool.lti_keys ORDER BY id DESC")
    assert secret not in str(api.sql("SELECT * FROM gradespool.audit_log", login="auditor"))
    for login in ("worker", "auditor", "keeper"):
        for statement in ("* FROM gradespool.lti_keys", "gradespool.lti_signing_key()",
                          "gradespool.call_api_lti_unsigned('', '{}', '')"):
            with pytest.raises(psycopg2.errors.InsufficientPrivilege):
                api.sql(f"SELECT {statement}", login=login)
