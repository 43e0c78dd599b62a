"""Links and pages, behind each web server."""
import datetime
import http.client
import time
from urllib.parse import urljoin, urlsplit

from helpers import ECHO, ECHO_SUITE, suite
from pages import MARKUP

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
    assert "<del>" in pages[0].text and "Hint:" in pages[0].text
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


def test_a_staff_link_is_short_lived(api):
    asked = api.call("POST", "/staff-link?expires_in=999999", key=api.stack.staff_key).json()
    assert 7 * 3600 < datetime.datetime.fromisoformat(asked["expires_at"]).timestamp() - time.time() <= 8 * 3600
    assert visit(api, asked["url"]).ok


def test_a_report_s_files_are_shown(api):
    name = api.publish(ECHO_SUITE)
    job = api.grade(name, ECHO)
    assert ECHO["main.py"] in visit(api, f"{link(api, name)}/files?job={job['id']}").text
