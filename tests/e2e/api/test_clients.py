import copy
import json
import re
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from course import Course
from helpers import ANSWER_GRADER, ECHO, ECHO_SUITE, make_tar, make_zip, suite
from stack import ROOT

OPENAPI = json.loads((ROOT / "docs/openapi.json").read_text())
TWO_TESTS = suite({"name": "seen", "stdin": "a", "stdout": "a", "required": True},
                  {"name": "also seen", "stdin": "b", "stdout": "b"},
                  {"name": "unseen", "stdin": "c", "stdout": "c", "visibility": "hidden"})


def listing(api, assignment, **options):
    return api.get(f"/assignments/{assignment}/submissions", **options).json()


def closed(schema):
    """The schema, with no room for a field that it does not name."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    strict = {"additionalProperties": False} if schema.get("type") == "object" and "properties" in schema else {}
    return strict | {key: closed(value) for key, value in schema.items()}


def test_openapi_names_every_route_and_describes_its_real_replies(api):
    assert api.get("/openapi.json", key=None).json() == OPENAPI
    documented = {(method.upper(), re.sub(r"{\w+}", "*", path)): (method, path)
                  for path, methods in OPENAPI["paths"].items() for method in methods if method != "parameters"}
    assert set(documented) == set(re.findall(r'{"([A-Z]+)", "(/[^"]*)"', (ROOT / "cgi-bin/routes.c").read_text()))
    seen = set()

    def call(method, pattern, *arguments, **options):
        reply = api.call(method, pattern.replace("*", "{}").format(*arguments), **options)
        name, path = documented[method, pattern]
        described = OPENAPI["paths"][path][name]["responses"].get(str(reply.status_code))
        [(media, content)] = (described or OPENAPI["components"]["responses"]["Refused"])["content"].items()
        assert reply.headers["Content-Type"] == media
        if media == "application/json":
            schema = closed(content["schema"] | {"components": OPENAPI["components"]})
            jsonschema.validate(reply.json(), schema, jsonschema.Draft202012Validator)
        seen.add((method, pattern))
        return reply

    # A course of its own, since it gets a roster.
    course = Course(api)
    api.stack = copy.copy(api.stack)
    api.stack.key, api.stack.staff_key = course.key, course.staff_key
    name, staff = api.publish(TWO_TESTS, attempts=5, checks=True), {"key": api.stack.staff_key}
    for path in ("/health", "/openapi.json", "/version", "/config", "/metrics", "/queue", "/assignments"):
        assert call("GET", path).ok
    for mode, source in (("grade", "import time; time.sleep(0.3)"), ("check", "print(input())"), ("grade", "print("),
                         ("grade", "print(input())")):
        form = {"files": {"file": ("main.py", source)}, "data": {"assignment_id": name, "mode": mode}}
        job_id = call("POST", "/submit", **form).json()["job_id"]
        call("GET", "/status/*", job_id)
        api.finished(job_id)
        assert call("GET", "/status/*", job_id).ok and call("GET", "/status/*", job_id, user=None, **staff).ok
        api.finished(job_id, user=None, **staff)
    assert call("GET", "/status/*/upload", job_id).ok and call("GET", "/assignments/*/submissions", name).ok
    assert call("GET", "/assignments/*/versions/*", name, 1, **staff).ok
    assert call("POST", "/assignments/*/upload-link", name).ok
    assert call("POST", "/assignments/*/overview-link", name, **staff).ok
    assert call("DELETE", "/status/*", job_id).status_code == 409
    for path in ("grades", "uploads", "leaderboard"):
        assert call("GET", f"/assignments/*/{path}", name, user=None, **staff).json()[path]
    for path, ask in (("extension", {"username": "sam", "attempts": 1}), ("release", {"released": True}),
                      ("override", {"username": "sam", "grade": 1, "reason": "-"}), ("regrades", {"dry_run": True})):
        assert (reply := call("POST", f"/assignments/*/{path}", name, json=ask, **staff)).ok
    assert "changes" in api.get(f"/assignments/{name}/regrades/{reply.json()['id']}?wait=30", **staff).json()
    assert call("GET", "/assignments/*/regrades/*", name, reply.json()["id"], **staff).ok
    assert call("GET", "/grades", **staff).ok and call("GET", "/status/*/history", job_id, **staff).ok
    roster = {"files": {"file": f"username,team\n{api.user},red\nsam,red"}}
    for path, arguments in (("/roster", []), ("/assignments/*/teams", [name])):
        assert call("POST", path, *arguments, **roster, **staff).ok and call("GET", path, *arguments, **staff).ok
    ask = {"username": api.user, "points": 1, "comment": "-"}
    assert call("POST", "/assignments/*/adjustment", name, json=ask, **staff).ok
    assert call("POST", "/assignments/*/hand-in", name, files={"file": "1"}, data={"username": "kim"}, **staff).ok
    assert call("POST", "/course-link").ok and call("POST", "/staff-link", **staff).ok
    assert call("GET", "/student").ok and call("GET", "/student", params={"username": api.user}, user=None, **staff).ok
    assert call("GET", "/status/*/files", job_id).ok
    for path in ("handout", "overview", "files"):
        assert call("GET", f"/assignments/*/{path}", name, user=None, **staff).ok
    known = {"file": make_tar({f"{number}.py": "print(input())" for number in range(2)})}
    assert call("POST", "/assignments/*/similar", name, files=known, **staff).ok
    pair = call("GET", "/assignments/*/similar", name, params={"wait": 30}, **staff).json()["pairs"][0]
    assert call("GET", "/assignments/*/similar/*", name, pair["id"], **staff).ok
    form = {"bundle": ("bundle", make_tar(ECHO_SUITE)),
            "settings": (None, '{"description": "", "enabled": true, "options": {}}')}
    assert call("PUT", "/assignments/*", name, files=form, **staff).ok
    assert seen == set(documented)


def test_assignments_are_listed_for_their_course(api):
    course = f"course-{api.user}"
    client, staff = api.new_key(course=course), api.new_key("staff", course)
    api.publish(ECHO_SUITE, "open", key=staff, description="<Loops>")
    api.publish(ECHO_SUITE, "shut", key=staff, enabled=False)
    assert api.get("/assignments", key=client).json() == {
        "assignments": [{"id": "open", "description": "<Loops>", "enabled": True, "version": 1,
                         "open_at": None, "due_at": None, "close_at": None}]}
    assert [each["id"] for each in api.get("/assignments", key=staff).json()["assignments"]] == ["open", "shut"]
    assert api.get("/assignments/open/submissions").status_code == 404


def test_a_student_lists_and_downloads_only_their_own(api):
    name = api.publish(ANSWER_GRADER)
    uploads = [make_zip({"answer.txt": answer}) for answer in ("300", "900", "500", "no number")]
    ids = [api.grade(name, upload, filename="thé \"1\".zip")["id"] for upload in uploads]
    own = listing(api, name)
    assert (own["best_score"], own["latest_score"]) == (90, 50)
    assert [job["id"] for job in own["submissions"]] == ids[::-1]
    other = listing(api, name, user="other")
    assert [other[key] for key in ("grade", "best_score", "latest_score", "submissions")] == [None, None, None, []]
    download = api.get(f"/status/{ids[1]}/upload")
    assert download.content == uploads[1] and download.headers["Content-Disposition"].startswith("attachment")
    assert api.get(f"/status/{ids[1]}/upload", user="other").status_code == 403
    assert api.get(f"/status/{ids[1]}/upload", key=api.new_key(course="elsewhere")).status_code == 404


def test_only_a_queued_job_is_cancelled_and_it_gets_no_score(own_api):
    api = own_api(graderd={"workers": 1})
    name = api.publish(ANSWER_GRADER)
    running = api.submit(name, {"answer.txt": "1", "pause.txt": "1.5"}, user="first")
    api.await_claim(running)
    waiting = api.submit(name, {"answer.txt": "2"})
    assert api.call("DELETE", f"/status/{running}", user="first").status_code == 409
    assert api.call("DELETE", f"/status/{waiting}", user="first").status_code == 403
    for _ in range(2):
        job = api.call("DELETE", f"/status/{waiting}").json()["job"]
        assert (job["status"], job["result"]["score"], job["report"]["cancelled"]) == ("failed", None, True)
    assert api.grade(name, {"answer.txt": "30"})["result"]["score"] == 3
    assert api.value("SELECT count(*) FROM gradespool.audit_trail WHERE job_id = %s AND action = 'claimed'",
                     waiting) == 0


def test_an_idempotency_key_makes_one_job(api):
    name, upload, once = api.publish(ECHO_SUITE), make_zip(ECHO), {"headers": {"Idempotency-Key": "attempt-1"}}
    with ThreadPoolExecutor(8) as pool:
        [job_id] = set(pool.map(lambda _: api.submit(name, upload, **once), range(8)))
    api.finished(job_id)
    assert api.submit(name, upload, **once) == job_id
    assert api.post(name, {"main.py": "pass"}, **once).status_code == 422
    assert api.submit(name, upload, user="other", **once) != job_id


def test_a_check_runs_the_visible_tests_and_is_no_grade(api):
    name = api.publish(TWO_TESTS)
    job = api.grade(f"{name}&mode=check", ECHO)
    assert (job["mode"], job["result"]["score"], job["result"]["counts"]) == ("check", None, False)
    whole = api.job(job["id"], key=api.stack.staff_key, user=None)["report"]
    assert [test["verdict"] for test in whole["tests"]] == ["passed", "passed", "skipped"]
    assert listing(api, name)["best_score"] is None
    assert api.post(f"{name}&mode=chek", ECHO).status_code == 400


@pytest.mark.parametrize("answer, score", [("a", 50), ("b", None)])
def test_a_submission_counts_once_its_required_tests_pass(api, answer, score):
    name = api.publish(TWO_TESTS)
    result = api.grade(name, {"main.py": f"print('{answer}')"})["result"]
    assert (result["score"], result["counts"]) == (score, bool(score))
    assert listing(api, name)["latest_score"] == score
    assert score or "seen" in result["feedback"] + result.get("error", "")


def test_learndash_gets_replies_that_its_plugin_can_show(api):
    wordpress = {"User-Agent": "WordPress/6.9; https://lms.example.edu"}
    name = api.publish(suite({"name": "<greets>", "stdin": "a", "stdout": "b", "required": True}), attempts=1)
    job_id = api.grade(name, ECHO)["id"]
    job = api.job(job_id, headers=wordpress)
    assert job["status"] == "failed"
    assert "does not count until &apos;&lt;greets&gt;&apos; passes" in job["result"]["error"]
    assert "FAIL  &lt;greets&gt;" in job["result"]["feedback"]
    assert api.post(name, ECHO, headers=wordpress).text == "You have used all your attempts for this assignment."
    assert api.job(job_id, headers=wordpress | {"Accept": "application/json"})["status"] == "completed"


@pytest.mark.parametrize("first, second", [
    ('filename="/var/www/up/main.py"', 'filename="/var/www/up/lib/word.py"'),
    (r'filename="C:\Users\sam\main.py"', r'filename="C:\Users\sam\lib\word.py"'),
    ("filename*=UTF-8''m%61in.py", "filename=\"other\"; filename*=utf-8'en'lib%2Fword.py")])
def test_parts_are_named_as_their_sender_meant(api, first, second):
    parts = [(first, "from lib.word import WORD\nprint(WORD)"), (second, "WORD = 'hi'")]
    body = "".join(f'--b\r\nContent-Disposition: form-data; name="file[]"; {name}\r\n\r\n{text}\r\n'
                   for name, text in parts)
    reply = api.call("POST", f"/submit?assignment={api.publish(ECHO_SUITE)}", data=body + "--b--\r\n",
                     headers={"Content-Type": "multipart/form-data; boundary=b"})
    report = api.finished(reply.json()["job_id"])["report"]
    assert (report["score"], sorted(report["files"]["graded"])) == (1, ["lib/word.py", "main.py"])


def test_every_web_server_limits_submits_and_says_so(api):
    statuses = [api.post("absent", ECHO).status_code for _ in range(25)]
    assert statuses[:20] == [400] * 20 and statuses[-1] == 429
    config = api.get("/config").json()
    assert config["rate_limit_enabled"] is config["ip_whitelist_enabled"] is True
    assert config["rate_limit_requests"] == 12
