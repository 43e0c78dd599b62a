import base64
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import ECHO, ECHO_SUITE
from stack import wait_until

JOBE = "/jobe/index.php/restapi"
COMPILE_ERROR, RUNTIME_ERROR, TIME_LIMIT, SUCCESS, OVERLOAD = 11, 12, 13, 15, 21
SLEEPER = {"language_id": "c", "sourcecode": "#include <unistd.h>\nint main(void) { sleep(12); }",
           "parameters": {"cputime": 10}}


def post(api, key=..., **spec):
    return api.call("POST", f"{JOBE}/runs", key=key, user=None, json={"run_spec": spec})


def run(api, language_id, sourcecode, **spec):
    reply = post(api, language_id=language_id, sourcecode=sourcecode, **spec)
    assert reply.status_code == 200, reply.text
    return reply.json()


def put(api, file_id, content, **options):
    return api.call("PUT", f"{JOBE}/files/{file_id}", json={"file_contents": base64.b64encode(content).decode()},
                    **options)


@pytest.mark.parametrize("language, name, code", [
    ("c", "__tester__.c", '#include <stdio.h>\nint main(void) { printf("%c!\\n", getchar()); }'),
    ("cpp", "__tester__.cpp", '#include <cstdio>\nint main() { std::printf("%c!\\n", std::getchar()); }'),
    ("python3", "__tester__.python3", 'print(input() + "!")'),
    ("nodejs", "__tester__.nodejs", 'console.log(require("fs").readFileSync(0, "utf8").trim() + "!")'),
    ("java", "", "public class Shout { public static void main(String[] a) throws Exception {"
                 ' System.out.println((char) System.in.read() + "!"); } }')])
def test_each_listed_language_runs(api, language, name, code):
    assert language in dict(wait_until(lambda: api.get(f"{JOBE}/languages").json(), "the languages"))
    result = run(api, language, code, input="a\n", sourcefilename=name)
    assert [result[key] for key in ("outcome", "cmpinfo", "stdout", "stderr")] == [SUCCESS, "", "a!\n", ""]


def test_java_has_the_locale_of_the_united_states(api):
    code = """public class Price { public static void main(String[] a) {
        System.out.print(java.util.Locale.getDefault() + " ");
        System.out.print(java.text.NumberFormat.getCurrencyInstance().format(1234.5)); } }"""
    assert run(api, "java", code, sourcefilename="")["stdout"] == "en_US $1,234.50"


@pytest.mark.parametrize("language, code, outcome, stream, text", [
    ("c", "int main(void) { int unused; }", COMPILE_ERROR, "cmpinfo", "unused"),
    ("python3", "print(", COMPILE_ERROR, "cmpinfo", "SyntaxError"),
    ("python3", "print('so far'); 1 / 0", RUNTIME_ERROR, "stderr", "ZeroDivisionError"),
    ("python3", "print('so far', flush=True)\nwhile True: pass", TIME_LIMIT, "stdout", "so far"),
    ("python3", "bytearray(2 ** 31)", RUNTIME_ERROR, "stderr", "MemoryError"),
    ("python3", "import os; os.remove(__file__); 1 / 0", RUNTIME_ERROR, "stderr", "ZeroDivisionError"),
    ("python3", "print('ok'); exit(3)", SUCCESS, "stdout", "ok"),
    ("python3", "import os; os.write(1, b'\\xff')", SUCCESS, "stdout", "\\xff"),
    ("python3", "print('\\0é')", SUCCESS, "stdout", "\0é"),
    ("python3", "import socket; print(socket.if_nameindex())", SUCCESS, "stdout", "[(1, 'lo')")])
def test_outcomes(api, language, code, outcome, stream, text):
    result = run(api, language, code, parameters={"cputime": 0.5})
    assert result["outcome"] == outcome and text in result[stream], result


def test_files_belong_to_the_course_that_sent_them(api):
    file_id, other = uuid.uuid4().hex, api.new_key(course=f"c-{uuid.uuid4().hex[:8]}")
    spec = {"language_id": "python3", "sourcecode": "print(open('d.txt').read())", "file_list": [[file_id, "d.txt"]]}
    assert post(api, **spec).status_code == 404
    assert put(api, file_id, b"ours").status_code == 204
    assert [api.call("HEAD", f"{JOBE}/files/{file_id}", key=key).status_code for key in (..., other)] == [204, 404]
    assert post(api, key=other, **spec).status_code == 404
    assert put(api, file_id, b"theirs", key=other).status_code == 204
    assert [post(api, key=key, **spec).json()["stdout"] for key in (..., other)] == ["ours\n", "theirs\n"]


def test_a_run_leaves_nothing_for_the_next_and_is_audited(api):
    key = api.new_key()
    code = "import os; print(os.listdir('/tmp'), os.listdir()); open('/tmp/x', 'w'); open('x', 'w')"
    assert {post(api, key=key, language_id="python3", sourcecode=code).json()["stdout"] for _ in range(4)} == {
        "[] ['prog.py']\n"}
    actor = api.value("SELECT actor FROM gradespool.audit_trail WHERE action = 'jobe_run' ORDER BY at DESC LIMIT 1")
    assert api.value("SELECT count(*) FROM gradespool.audit_trail WHERE actor = %s AND action = 'jobe_run'", actor) == 4


@pytest.mark.parametrize("change, status, text", [
    ({"key": "wrong"}, 403, "API key"), ({"language_id": "<b>"}, 400, "'?b?' is not known"),
    ({"sourcecode": None}, 400, "sourcecode"), ({"sourcefilename": "../x.py"}, 400, "illegal"),
    ({"file_list": [["abcdefgh", ".."]]}, 400, "file specifier"), ({"parameters": {"cputime": 500}}, 400, "cputime")])
def test_refusals_are_bare_strings(api, change, status, text):
    wait_until(lambda: api.value("SELECT count(*) FROM gradespool.jobe_languages"), "the languages to be listed")
    reply = post(api, **{"language_id": "python3", "sourcecode": "pass"} | change)
    assert reply.status_code == status and text in reply.json()


@pytest.mark.slow
def test_runs_and_submissions_have_slots_of_their_own(own_api):
    api = own_api(graderd={"workers": 1, "jobe_workers": 1})
    assert run(api, "python3", "pass")["outcome"] == SUCCESS
    slow = api.publish({"assignment.yaml": "tests: [{stdout: hi, limits: {wall: 30s}}]"})
    api.await_claim(api.submit(slow, {"main.py": "import time; time.sleep(2)"}))
    assert run(api, "python3", "pass")["outcome"] == SUCCESS
    assert api.get("/queue").json()["active_jobs"] == 1
    with ThreadPoolExecutor() as pool:
        sleeper = pool.submit(post, api, **SLEEPER)
        wait_until(lambda: api.value("SELECT count(*) FROM gradespool.jobe_runs "
                                     "WHERE result IS NULL AND worker_id IS NOT NULL"), "the slot to fill")
        began, refused = time.monotonic(), pool.submit(run, api, "python3", "pass")
        assert api.grade(api.publish(ECHO_SUITE), ECHO)["result"]["score"] == 100 and not sleeper.done()
        assert refused.result()["outcome"] == OVERLOAD and time.monotonic() - began >= 10
        assert sleeper.result().json()["outcome"] == SUCCESS


@pytest.mark.slow
def test_status_answers_during_300_runs(own_api):
    api = own_api(graderd={"jobe_workers": 1})
    job_id = api.grade(api.publish(ECHO_SUITE), ECHO)["id"]
    with ThreadPoolExecutor(300) as pool:
        runs = [pool.submit(run, api, "python3", f"import time; time.sleep(0.5); print({n})") for n in range(300)]
        wait_until(lambda: api.value("SELECT count(*) FROM gradespool.jobe_runs") == 300, "all the runs")
        assert api.job(job_id)["status"] == "completed"
        assert sum(not each.done() for each in runs) > 200
    assert {each.result()["outcome"] for each in runs} == {SUCCESS, OVERLOAD}
    assert all(each.result()["stdout"] in ("", f"{n}\n") for n, each in enumerate(runs))
