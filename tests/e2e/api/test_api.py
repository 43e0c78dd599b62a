import concurrent.futures
import hashlib
import json
import os
import re
import time

import pytest

from helpers import ANSWER_GRADER, ECHO, ECHO_SUITE, Api, Local, make_tar, make_zip, suite, verdicts
from stack import EXAMPLES, WEB

MIB = 1 << 20


@pytest.fixture(scope="module")
def echo(stack, tmp_path_factory):
    return Api(stack, tmp_path_factory.mktemp("echo")).publish(ECHO_SUITE)


def refusal(reply):
    assert reply.headers["Content-Type"] == "application/json"
    return reply.status_code, reply.json()["error"]


def test_a_submission_gets_bytegraders_replies_and_a_report(api, echo):
    upload = make_zip(ECHO)
    receipt = api.post(echo, upload).json()
    assert receipt["status"] == "queued" and receipt["message"].startswith("File submitted")
    assert re.fullmatch(r"[\w-]{22}", receipt["job_id"])
    job = api.finished(receipt["job_id"])
    assert {key: job[key] for key in ("id", "filename", "size", "status", "assignment_id", "username")} == {
        "id": receipt["job_id"], "filename": "work.zip", "size": len(upload), "status": "completed",
        "assignment_id": echo, "username": api.user}
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", job["created_at"])
    assert job["updated_at"] > job["created_at"]
    assert job["result"] == {"score": 100, "counts": True, "provisional": False,
                             "feedback": "PASS  echoes (1/1)\n\nScore: 1/1"}
    assert verdicts(job["report"]) == ["passed"]


def test_the_service_describes_itself(api):
    assert api.get("/health", key=None, user=None).json() == {"status": "ok"}
    version = api.get("/version", key=None, user=None, headers={"Authorization": f"Bearer {api.stack.key}"}).json()
    assert version["version"].startswith("0.9.") and version["git_commit"] and version["build_time"]
    config = api.get("/config", user=None).json()
    assert len(config) == 17 and config["max_file_size_mb"] == 50 and config["require_api_key"] is True
    queue = api.get("/queue").json()
    assert set(queue) == {"queue_length", "active_jobs", "total_jobs", "max_queue_size", "max_concurrent",
                          "worker_running"}
    assert queue["worker_running"] is True and queue["max_concurrent"] == len(os.sched_getaffinity(0))


@pytest.mark.parametrize("method, path", [
    ("GET", "/version"), ("GET", "/config"), ("GET", "/queue"), ("POST", "/submit"), ("GET", "/status/x"),
    ("PUT", "/assignments/x"), ("GET", "/assignments/x/versions/1")])
def test_every_route_but_health_needs_a_key(api, method, path):
    for key in (None, "gsk_" + "0" * 64):
        assert refusal(api.call(method, path, key=key)) == (401, "Invalid or missing API key")


def test_only_staff_publish(api, echo):
    assert refusal(api.call("PUT", f"/assignments/{echo}")) == (403, "This needs a staff key")
    assert api.get(f"/assignments/{echo}/versions/1").status_code == 403
    assert api.get(f"/assignments/{echo}/versions/1", key=api.stack.staff_key).json()["state"] == "ready"
    assert api.get(f"/assignments/{echo}/versions/x", key=api.stack.staff_key).status_code == 404


def test_only_the_owner_reads_a_job(api, echo):
    job = api.submit(echo, ECHO)
    assert refusal(api.get(f"/status/{job}", user="other")) == (403, "Username does not match job owner")
    assert refusal(api.get(f"/status/{job}", user=None)) == (400, "Username required (X-Username header)")
    assert refusal(api.get(f"/status/{job}", key=api.new_key(course="elsewhere"))) == (404, "Job not found")
    assert api.get(f"/status/{job}", key=api.new_key("staff", "elsewhere"), user=None).status_code == 404
    assert api.post(echo, ECHO, key=api.new_key(course="elsewhere")).status_code == 400
    assert refusal(api.get("/status/%ff")) == (404, "Job not found")
    assert refusal(api.get("/status/")) == (400, "Job ID required")


def test_usernames_are_text(api, echo):
    name = "Zoë O'Neil; --\"<b>".encode()
    assert api.finished(api.submit(echo, ECHO, user=name), user=name)["username"] == name.decode()
    for bad in (b"\xff", "x" * 256):
        assert refusal(api.post(echo, ECHO, user=bad)) == (400, "X-Username must be UTF-8 text of up to 255 bytes")


def test_bad_submits_name_their_cause(api, echo):
    file = {"file": ("a.zip", b"x")}
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    disabled = api.publish(ECHO_SUITE, enabled=False)
    for reply, status, text in [
        (api.get("/submit"), 405, "Only POST method allowed"),
        (api.get("/nothing"), 404, "No such route"),
        (api.call("POST", "/submit", data=b"x"), 400, "Unable to parse form - the Content-Type must be"),
        (api.call("POST", "/submit", data=b"--b\r\nContent-Disposition: form-data; name=file\r\n\r\nx", headers=form),
         400, "Unable to parse form - the body ends before"),
        (api.call("POST", "/submit", files={"other": (None, "x")}), 400, "Unable to get file from form"),
        (api.call("POST", "/submit", files=file), 400, "Assignment ID required"),
        (api.call("POST", "/submit?assignment=<b>", files=file), 400, "Invalid assignment ID format"),
        (api.post("absent", ECHO), 400, "This course has published no assignment with that id"),
        (api.post(disabled, ECHO), 400, "This assignment is not enabled"),
        (api.call("POST", f"/submit?assignment={echo}", files=[("file", ("a", b"1")), ("file", ("a", b"2"))]),
         400, "Two of the files have the same name"),
        (api.get("/status/x?wait=soon"), 400, "The wait parameter"),
    ]:
        assert (reply.status_code, refusal(reply)[1][:len(text)]) == (status, text)


@pytest.mark.parametrize("way", ["field", "assignment_id", "header"])
def test_the_assignment_can_be_named_in_each_of_bytegraders_ways(api, echo, way):
    reply = api.call("POST", f"/submit?flag&assignment_id={echo}" if way == "assignment_id" else "/submit",
                     files={"file": ("a.zip", make_zip(ECHO))}, data={"assignment_id": echo if way == "field" else ""},
                     headers={"X-Assignment-ID": echo if way == "header" else "absent"})
    assert api.finished(reply.json()["job_id"])["result"]["score"] == 100


@pytest.mark.parametrize("files", [
    [("file", ("work.tar", make_tar(ECHO)))],
    [("file", ("work.tar.gz", make_tar(ECHO, "w:gz"), "application/zip"))],
    [("file", ("blob", make_zip(ECHO)))],
    [("file", ("C:\\Users\\me\\echo.py", ECHO["main.py"], "message/rfc822"))],
    [("file", ("main.py", "import lib.echo")), ("file", ("lib/echo.py", ECHO["main.py"])), ("file", ("", ""))],
], ids=["tar", "tar.gz", "unnamed zip", "one source", "several parts"])
def test_each_kind_of_upload_is_graded(api, echo, files):
    reply = api.call("POST", f"/submit?assignment={echo}", files=files)
    assert api.finished(reply.json()["job_id"])["result"]["score"] == 100


def test_a_chunked_form_with_quotes_in_its_file_name_is_read(api, echo):
    head = b'--B\r\nContent-Disposition: form-data; name="file"; filename="my "best" work.zip"\r\n\r\n'
    reply = api.call("POST", f"/submit?assignment={echo}", data=iter([head, make_zip(ECHO), b"\r\n--B--\r\n"]),
                     headers={"Content-Type": "multipart/form-data; boundary=B"})
    job = api.finished(reply.json()["job_id"])
    assert (job["filename"], job["result"]["score"]) == ('my "best" work.zip', 100)


def test_fifty_megabytes_pass_whole_and_more_do_not(api, echo):
    upload = make_tar(ECHO | {"data": os.urandom(50 * MIB - 20480)}).ljust(50 * MIB, b"\0")
    job = api.grade(echo, upload, "work.tar")
    assert (job["size"], job["result"]["score"]) == (50 * MIB, 100)
    stored = api.value("SELECT upload_sha256 FROM gradespool.run_history WHERE job_id = %s", job["id"])
    assert stored == hashlib.sha256(upload).hexdigest()
    assert refusal(api.post(echo, upload + bytes(MIB))) == (
        400, "File too large. File size: 51.00 MB, Maximum allowed: 50 MB")


def test_a_student_has_one_active_submission_even_when_they_race(api):
    assignment = api.publish(ANSWER_GRADER)
    upload = make_zip({"answer.txt": "1", "pause.txt": "1"})  # once, since a zip holds the time
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: api.post(assignment, upload), range(8)))
    [accepted] = [reply.json()["job_id"] for reply in replies if reply.status_code == 200]
    for body in (reply.json() for reply in replies if reply.status_code != 200):
        assert body["existing_job_id"] == accepted and f"(Job ID: {accepted})" in body["error"]
        assert set(body["queue_info"]) == {"queue_length", "active_jobs", "max_concurrent"}
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 7
    api.finished(accepted)
    assert api.grade(assignment, {"answer.txt": "855"})["result"]["score"] == 85.5


def test_wait_returns_at_its_deadline_or_with_the_result(api):
    job = api.submit(api.publish(ANSWER_GRADER), {"answer.txt": "1", "pause.txt": "1.5"})
    started = time.monotonic()
    assert api.job(job, "?wait=0.3")["status"] in ("queued", "processing")
    assert time.monotonic() - started >= 0.3
    assert api.job(job, "?wait=30")["status"] == "completed"


@pytest.mark.skipif(WEB.startswith("cgi"), reason="max_waiting is of one process, and CGI has one for each request")
def test_a_full_queue_refuses_and_waiters_leave_room_for_others(own_api):
    api = own_api(api={"max_queue": 3, "threads": 2, "max_waiting": 2})
    assignment = api.publish(ECHO_SUITE)
    api.stack.stop("graderd")
    jobs = [api.submit(assignment, ECHO, user=f"s{n}") for n in range(3)]
    assert [api.job(job, user=f"s{n}")["queue_position"] for n, job in enumerate(jobs)] == [1, 2, 3]
    full = api.post(assignment, ECHO)
    assert refusal(full)[0] == 503 and "queue is full" in full.text and full.headers["Retry-After"] == "30"
    assert api.get("/queue").json() == {"queue_length": 3, "active_jobs": 0, "total_jobs": 3, "max_queue_size": 3,
                                        "max_concurrent": 0, "worker_running": False}
    with concurrent.futures.ThreadPoolExecutor(10) as pool:
        waits = [pool.submit(api.job, jobs[0], "?wait=30", user="s0") for _ in range(10)]
        early = concurrent.futures.as_completed(waits)
        assert [next(early).result()["status"] for _ in range(8)] == ["queued"] * 8
        assert api.get("/health").ok
        api.stack.start_graderd()
        assert [wait.result()["status"] for wait in early] == ["completed"] * 2
    assert api.grade(assignment, ECHO)["result"]["score"] == 100


def test_withheld_tests_are_in_no_part_of_a_students_reply(api):
    assignment = api.publish(suite(
        {"name": "open", "stdin": "a", "stdout": "a"},
        {"name": "open too", "stdin": "b", "stdout": "c", "points": 3},
        {"name": "secret name", "stdin": "secret input", "stdout": "secret output", "visibility": "hidden"},
        {"name": "secret later", "stdin": "x", "stdout": "x", "points": 77, "visibility": "after_due_date"}))
    job = api.grade(assignment, ECHO)
    assert "secret" not in json.dumps(job)
    assert (job["result"]["score"], job["result"]["provisional"]) == (25, True)
    assert (job["report"]["score"], job["report"]["max_score"], job["report"]["withheld"]) == (1, 4, 2)
    assert api.job(job["id"], key=api.stack.staff_key) | {"report_url": job["report_url"]} == job
    whole = api.finished(job["id"], key=api.stack.staff_key, user=None)["report"]
    assert (whole["score"], whole["max_score"], len(whole["tests"])) == (78, 82, 4)


def test_failed_jobs_have_no_score_and_no_live_markup(api):
    job = api.grade(api.publish(suite({"exit": 0}, require="main.c")), {"<script>.c": "x"})
    assert (job["status"], job["report"]["fault"], job["result"]["score"]) == ("failed", "submission", None)
    assert job["result"]["error"] == "Your submission lacks main.c. It holds &lt;script&gt;.c."
    job = api.grade(api.publish(ANSWER_GRADER), {"answer.txt": "no number"})
    assert (job["report"]["fault"], job["result"]["score"]) == ("grader", None)
    assert "ValueError" not in json.dumps(job)
    assert "ValueError" in api.job(job["id"], key=api.stack.staff_key, user=None)["report"]["log"]


def test_a_version_that_fails_leaves_the_last_one_live(api):
    name = api.publish(ECHO_SUITE)
    assert "version 1 is still live" in api.apply(ECHO_SUITE, name).stdout
    failed = api.apply({"assignment.yaml": "tests:\n  - stdot: x\n"}, name)
    assert failed.returncode == 1 and "assignment.yaml:2: unknown key 'stdot'; did you mean 'stdout'?" in failed.stdout
    failed = api.apply({"assignment.yaml": "solution: s.py\ntests: [{stdout: x}]", "s.py": "print(1)"}, name)
    assert failed.returncode == 1 and "s.py: 0/1, but expected 100%" in failed.stdout
    assert api.grade(name, ECHO)["result"]["score"] == 100
    assert "version 4 is live" in api.apply({"assignment.yaml": "tests: [{stdin: a, stdout: b}]"}, name).stdout
    assert api.grade(name, ECHO)["result"]["score"] == 0


@pytest.mark.parametrize("entry, message", [
    ("    enabeld: true", "registry.yaml:3: unknown key 'enabeld'; did you mean 'enabled'?"),
    ("    resources: {memory_mb: lots}", "registry.yaml:3: expected a whole number above 0"),
    ("    path: elsewhere", "registry.yaml:2: there is no folder"),
    ("    enabled: true", "the folder has no assignment.yaml"),
])
def test_registry_errors_give_file_and_line(api, tmp_path, entry, message):
    (tmp_path / "one").mkdir()
    (tmp_path / "registry.yaml").write_text(f"assignments:\n  one:\n{entry}\n")
    done = api.stack.gradectl("apply", tmp_path / "registry.yaml", capture_output=True, text=True)
    assert done.returncode == 1 and message in done.stdout + done.stderr


def test_the_registrys_options_reach_the_run(api):
    assignment = api.publish(suite({"stdout": "a b"}, {"args": "big", "stdout": "a b"}),
                             environment={"WORDS": "a b"}, resources={"memory_mb": 32, "cpu_limit": 0.25})
    job = api.grade(assignment, {"main.py": "import os, sys; b'x' * (len(sys.argv) ** 26); print(os.environ['WORDS'])"})
    assert verdicts(job["report"]) == ["passed", "memory_limit"]


def test_gradectl_submits_a_folder_over_tls(api):
    api.publish({}, "add", path=str(EXAMPLES / "c"))
    environment = os.environ | api.stack.environment() | {"GRADESPOOL_URL": api.stack.tls_url + "/"}
    done = Local(api.folder).run("submit", "add", EXAMPLES / "c/wrong", "--user", api.user, "--json", env=environment)
    assert json.loads(done.stdout)["score"] == 4
