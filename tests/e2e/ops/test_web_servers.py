"""What differs between web servers. `make test-slow` also runs the API's tests behind each."""
import contextlib
import http.client
import json
import socket
import subprocess
import time
from urllib.parse import urlsplit

import pytest

from helpers import ECHO, ECHO_SUITE
from stack import PROGRAMS, wait_until


def status(stack, path, address="127.0.0.1"):
    connection = http.client.HTTPConnection("127.0.0.1", stack.port, source_address=(address, 0))
    connection.request("GET", path, headers={"Authorization": f"Bearer {stack.key}"})
    return connection.getresponse().status


@pytest.mark.parametrize("web", ["nginx/grader", "apache/grader", "cgi/grader"])
def test_it_shares_a_site_under_a_prefix(own_api, web):
    api = own_api(web=web)
    stack, job = api.stack, api.grade(api.publish(ECHO_SUITE), ECHO)
    assert job["result"]["score"] == 100 and job["report_url"].startswith(f"{stack.url}/pages/report/")
    page = urlsplit(job["report_url"]).path
    assert [status(stack, path)
            for path in ("/grader/version", "/version", "/grader/version?--config+/none")] == [200, 404, 200]
    for path, expected in {"/page.txt": 200, page: 200, "/grader/health": 200, "/grader/version": 403,
                           "/grader/health/x": 403,
                           "/grader/pages/../version": 403, "/grader/pages/%2e%2e/version": 403,
                           "/grader//version": 403,
                           "/grader/status/pages/x": 403, "/grader/assignments/x": 403}.items():
        assert status(stack, path, "127.0.0.2") == expected, path
    stack.stop("web")
    logs = "".join(path.read_text() for path in stack.folder.glob("*.log"))
    assert "/page.txt" in logs and page.rpartition(".")[2] not in logs and stack.key not in logs


def test_slow_senders_behind_apache_leave_threads_for_others(own_api):
    api = own_api(web="apache", api={"threads": 2})
    with contextlib.ExitStack() as senders:
        for number in range(8):
            senders.enter_context(socket.create_connection(("127.0.0.1", api.stack.port))).sendall(
                f"POST /submit HTTP/1.1\r\nHost: x\r\nX-API-Key: {api.stack.key}\r\nX-Username: s{number}\r\n"
                "Content-Length: 9000000\r\n\r\n".encode() + bytes(100000))
        time.sleep(0.5)
        assert api.grade(api.publish(ECHO_SUITE), ECHO)["result"]["score"] == 100


def test_an_inherited_socket_outlasts_the_program(own_api):
    api = own_api()
    stack = api.stack
    stack.stop("api")
    (address := stack.folder / "api/fcgi.sock").unlink()
    settings = stack.own("inherited.json", "root", json.dumps({"database": stack.database("api")}))
    with socket.create_server(str(address), family=socket.AF_UNIX) as listener:
        address.chmod(0o666)
        for _ in range(2):
            with subprocess.Popen([PROGRAMS / "gradespool.fcgi", "--config", settings], stdin=listener) as program:
                healthy = stack.is_healthy()
                program.terminate()
            assert healthy and program.returncode == 0


def test_each_request_and_run_is_one_line_of_json_with_no_secret(api):
    job = api.grade(api.publish(ECHO_SUITE), ECHO)
    assert api.get("", url=job["report_url"]).ok

    def events(log):
        return [json.loads(line) for line in api.stack.log(log).splitlines() if job["id"] in line]
    assert [(each["method"], each["route"], each["status"], each.get("key")) for each in events("api")] == [
        ("POST", "/submit", 200, "client"), ("GET", "/status/*", 200, "client"), ("GET", "/pages/*/*", 200, None)]
    [run] = wait_until(lambda: events("graderd"), "the run's line")
    assert (run["event"], run["outcome"]) == ("run", "recorded") and run["ms"] > 0
    logs = api.stack.log("api") + api.stack.log("graderd")
    assert [secret for secret in (api.stack.key, api.user, job["report_url"].rpartition(".")[2])
            if secret in logs] == []
