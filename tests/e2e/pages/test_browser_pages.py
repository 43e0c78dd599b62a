import http.client
import re
import subprocess
import time
from urllib.parse import urljoin, urlsplit

import pytest

from helpers import ECHO, ECHO_SUITE, suite

MARKUP = "<img src=x onerror=alert(1)>"
SUITE = suite({"name": f"shown {MARKUP}", "stdin": "a", "stdout": "a", "hint": f"hint {MARKUP}"},
              {"name": "secret-name", "stdout": "secret-output", "visibility": "hidden"})


def link(api, assignment, page="upload", query="", **options):
    reply = api.call("POST", f"/assignments/{assignment}/{page}-link{query}", **options)
    assert reply.status_code == 200, reply.text
    return reply.json()["url"]


def visit(api, url, method="GET", **options):
    return api.call(method, "", url=url, key=None, user=None, **options)


def test_a_link_takes_an_upload_and_leads_to_its_report(api):
    name, api.user = api.publish(SUITE, description=MARKUP), api.user + MARKUP
    url = link(api, name)
    form = {"files": [("file", (f"{MARKUP}.py", f"print('{MARKUP}')"))], "data": {"mode": "grade"}}
    sent = visit(api, url, "POST", allow_redirects=False, **form)
    assert sent.status_code == 303, sent.text
    [job] = api.get(f"/assignments/{name}/submissions").json()["submissions"]
    api.finished(job["id"], key=api.stack.staff_key, user=None)
    overview = link(api, name, "overview", key=api.stack.staff_key)
    pages = [visit(api, each) for each in (urljoin(url, sent.headers["Location"]), url, overview)]
    for page in pages:
        assert page.ok and "<img" not in page.text and "&lt;img" in page.text
        policy = page.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert page.headers["Referrer-Policy"] == "no-referrer"
    assert "<del>-a</del>" in pages[0].text.replace("- a", "-a") and "Hint:" in pages[0].text
    assert ["secret-name" in page.text for page in pages] == [False, False, True]


def test_a_link_cannot_be_changed_or_used_for_another_page_student_or_assignment(api):
    name, other = api.publish(ECHO_SUITE), api.publish(ECHO_SUITE)
    ours, theirs = link(api, name), link(api, name, user="other")
    for forged in (ours[:-1], ours + "0", ours.rpartition(".")[0], ours.replace("/upload/", "/overview/"),
                   f"{theirs.rpartition('.')[0]}.{ours.rpartition('.')[2]}", f"{api.stack.url}/pages/report/%ff.%27"):
        assert visit(api, forged).status_code == 403
    sent = visit(api, f"{ours}?assignment={other}", "POST", files={"file": ("main.py", "print('hi')")},
                 data={"assignment_id": other}, headers={"X-Username": "other"})
    assert sent.ok and len(api.get(f"/assignments/{name}/submissions").json()["submissions"]) == 1
    assert api.call("POST", f"/assignments/{name}/overview-link").status_code == 403
    assert api.call("POST", f"/assignments/{name}/upload-link?expires_in=99999999").status_code == 400


def test_a_link_ends_with_its_time_or_its_key(api):
    name, key = api.publish(ECHO_SUITE), api.value("SELECT gradespool.key_create(%s)", api.user)
    brief, report = link(api, name, query="?expires_in=1"), api.grade(name, ECHO, key=key)["report_url"]
    time.sleep(1)
    assert (visit(api, brief).status_code, visit(api, report).status_code) == (403, 200)
    api.sql("SELECT gradespool.key_revoke(%s)", api.user)
    assert visit(api, report).status_code == 403


def test_a_report_link_shows_the_student_s_view_whoever_asked_for_it(api):
    name, staff = api.publish(SUITE), {"key": api.stack.staff_key}
    job = api.grade(name, ECHO, **staff)
    for url in (job["report_url"], api.job(job["id"], user=None, **staff)["report_url"]):
        assert "shown" in visit(api, url).text and "secret-name" not in visit(api, url).text


def test_pages_are_outside_the_allowlist(api):
    def status(url):
        connection = http.client.HTTPConnection("127.0.0.1", api.stack.port, source_address=("127.0.0.2", 0))
        connection.request("GET", urlsplit(url).path)
        return connection.getresponse().status

    url = link(api, api.publish(ECHO_SUITE))
    assert [status(each) for each in (url, urljoin(url, "../assets/style.css"), urljoin(url, "../../version"))] == [
        200, 200, 403]


def test_the_overview_counts_each_student_s_latest_grade(api):
    name = api.publish(suite({"name": "first", "stdin": "a", "stdout": "a"},
                             {"name": "second", "stdin": "b", "stdout": "b"}))
    for user, source in (("x", "pass"), ("x", "print(input())"), ("y", "print('a')"), ("z", "pass")):
        api.grade(name, {"main.py": source}, user=user)
    page = visit(api, link(api, name, "overview", key=api.stack.staff_key)).text
    bars = {label: int(count) for label, count in re.findall(r'"row">([^<]*)<.*?</progress><td>(\d+)', page)}
    assert {label: count for label, count in bars.items() if count} == {
        "0–9%": 1, "50–59%": 1, "90–100%": 1, "second": 2, "first": 1}


@pytest.mark.slow
def test_chromium_follows_a_report_to_its_end_with_nothing_refused(api, tmp_path):
    name = api.publish(suite(*({"name": f"step {n}", "stdout": "hi"} for n in range(6))))
    job = api.job(api.submit(name, {"main.py": f"import time; time.sleep(2); print('{MARKUP}')"}))
    assert "data-live" in visit(api, job["report_url"]).text
    done = subprocess.run(
        ["chromium", "--headless", "--no-sandbox", "--no-proxy-server", "--disable-background-networking",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={tmp_path}/profile",
         "--enable-logging=stderr", "--virtual-time-budget=60000", "--dump-dom", job["report_url"]],
        capture_output=True, text=True, timeout=120)
    assert done.stdout.count("Failed</b>") == 6 and "data-live" not in done.stdout and "<img" not in done.stdout
    assert "CONSOLE" not in done.stderr
