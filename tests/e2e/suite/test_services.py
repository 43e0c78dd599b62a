from helpers import suite, verdicts

SERVER = {"run": "python3 -m http.server 8000 --bind 127.0.0.1", "ready": 8000,
          "files": {"page": "served", "key": "SECRET"}}
FETCH = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:8000/page').read().decode())"
ASKER = {"name": "the client", "stdout": "PING", "files": {"ask.py": """
import socket, time
while True:
    try:
        line = socket.create_connection(("127.0.0.1", 9000)).makefile("rw")
        break
    except OSError:
        time.sleep(0.01)
print("ping", file=line, flush=True)
print(line.readline())
"""}, "run": "python3 ask.py"}
SHOUTER = """
    import socket
    server = socket.create_server(("127.0.0.1", 9000))
    while True:
        client, _ = server.accept()
        client.send(client.recv(99).%s())
"""


def test_each_test_gets_its_services_anew_and_ready(local):
    slow = {"run": "sleep 1.2; echo >/tmp/up; sleep 99", "ready": "test -e /tmp/up"}
    report = local.grade(suite({"stdout": "served"}, {"stdout": "served", "services": [slow, SERVER]},
                               services=[SERVER],
                               limits={"wall": "1s"}), {"main.py": FETCH})
    assert verdicts(report) == ["passed"] * 2


def test_a_service_is_another_user_whose_files_and_processes_are_out_of_reach(local):
    snoop = ("kill -9 -1; grep -rs SECRE[T] /assignment /tmp /work /proc/[0-9]*/cwd/key; ls /assignment; "
             f'grep -l http.serve[r] /proc/[0-9]*/cmdline; python3 -c "{FETCH}"')
    report = local.grade(suite({"command": f"set +e; {snoop}", "stdout": "served", "services": [SERVER]},
                               {"command": "true", "services": [{"run": "id -u", "stdout": "1001"}]}), {"x.txt": "x"})
    assert verdicts(report) == ["passed"] * 2, report


def test_a_service_can_be_the_client_of_a_students_server(local):
    reports = local.grade_all(suite({"services": [ASKER]}, limits={"wall": "1s"}), {"a.py": SHOUTER % "upper"},
                              {"a.py": SHOUTER % "lower"}, {"a.py": "1 / 0"}, {"a.py": "pass"})
    assert [verdicts(report) for report in reports] == [["passed"], ["wrong_output"], ["runtime_error"], ["time_limit"]]
    assert reports[1]["tests"][0]["message"].startswith("Your output to the client differs at line 1")


def test_a_service_that_fails_to_start_is_no_zero(local):
    service = {"run": "echo no config >&2; exit 1", "ready": 8000}
    report = local.grade(suite({"exit": 0, "services": [service]}), {"main.py": ""})
    assert (report["fault"], report["score"]) == ("grader", None) and "no config" in report["log"]


def test_a_unit_test_is_held_to_what_its_service_must_print(local):
    listener = {"run": "python3 listen.py", "ready": "test -e /tmp/up", "stdout": "hello", "files": {"listen.py": """
import socket
server = socket.create_server(("127.0.0.1", 9000))
open("/tmp/up", "w").close()
print(server.accept()[0].makefile().read())
"""}}
    # The connection stays open until the process ends, so the service outlives the case.
    greeter = """
import socket
def greet():
    socket.kept = socket.create_connection(("127.0.0.1", 9000))
    socket.kept.send(b"%s")
"""
    case = "import unittest, f\nclass T(unittest.TestCase):\n    def test_greets(self): f.greet()"
    test = {"unit": "unittest", "files": {"test_f.py": case}, "services": [listener]}
    reports = local.grade_all(suite(test, solution="f.py") | {"f.py": greeter % "hello"},
                              {"f.py": greeter % "hello"}, {"f.py": greeter % "goodbye"})
    assert [verdicts(report) for report in reports] == [["passed"], ["wrong_output"]]
