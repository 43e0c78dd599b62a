"""Writes inputs for each fuzzer to start from, in FOLDER/NAME/."""
import json
import re
import struct
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "e2e/lib")]

from projects import LANGUAGES  # noqa: E402
from stack import EXAMPLES, ROOT  # noqa: E402
from uploads import MESSY, REFUSED  # noqa: E402

STDOUT, STDERR, FILE, END = 6, 7, 10, 11
FORM = ('--b\r\nContent-Disposition: form-data; name="file"; filename="a.c"\r\n\r\nx\r\n'
        '--b\r\nContent-Disposition: form-data; name="bundle"; filename="b.c"\r\n\r\nx\r\n'
        '--b\r\nContent-Disposition: form-data; name="settings"\r\n\r\n'
        '{"description": "", "enabled": true, "options": {}, "policy": {"due": "x"}}\r\n--b--\r\n')
ROSTER = ('--b\r\nContent-Disposition: form-data; name="file"; filename="r"\r\n\r\nTitle\n'
          'Student;ID;SIS Login ID;Role;Team\n"A ""a""";1;a;TA;x\nB;2;b;;X\r\n--b--')
BODIES = [FORM, '{"username": "a", "days": 1, "reason": "b"}', '{"file_contents": "AA=="}', json.dumps({"run_spec": {
    "language_id": "c", "sourcecode": "x", "sourcefilename": "a.c", "input": "", "file_list": [["abcdefgh", "name"]],
    "parameters": {"cputime": 1}}}), ROSTER, "iss=i&login_hint=%7B&lti_message_hint=a+b&state=s&id_token=e30.e30.AA"]
RESULTS = ['j\n{"score": 1, "output": "<b>a &amp; b</b>", "leaderboard": [{"name": "a", "value": 1}], /* c */ "tests": '
           '[{"name": "\\ud83d\\ude00", "score": "1", "max_score": .5, "visibility": "hidden", "output": "\\u001b[1m", '
           '"output_format": "ansi"},]}',
           'x\n<testsuite><testcase classname="a" name="b">'
           '<failure message="c">&#27;[1md</failure></testcase></testsuite>',
           "v\n[1, -2.5e3, 'a\\n', {\"b\": (True, None)}, {0x1f, b'c'}, nan]"]


OUTCOME_SIZE = 48 + 32 * 32  # of WireOutcome, in graders/sandbox/wire.h


def frame(kind, payload):
    return struct.pack("II", kind, len(payload)) + payload


def step(output=b"", **files):
    sent = b"".join(frame(FILE, struct.pack("QIIIIq", len(content), 0o100644, 0, 0, 0, 0) + path.encode()) + content
                    for path, content in files.items())
    return frame(STDOUT, output) + frame(STDERR, b"a\n") + sent + frame(END, bytes(OUTCOME_SIZE))


def requests():
    table = (ROOT / "cgi-bin/routes.c").read_text()
    for method, prefix, path in re.findall(r'{"([A-Z]+)", (JOBE |PAGES |VIEWS |LTI |)"([^"]*)"', table):
        prefixes = {"JOBE ": "/jobe/index.php/restapi", "PAGES ": "/pages/", "VIEWS ": "/pages/1/1/", "LTI ": "/lti/",
                    "": ""}
        path = prefixes[prefix] + path.replace("*", "1")
        for body in BODIES if method in ("POST", "PUT") else [""]:
            yield (f"REQUEST_METHOD={method}\nPATH_INFO={path}\n"
                   "QUERY_STRING=assignment=a&wait=1&mode=check&expires_in=5\n"
                   "HTTP_COOKIE=a=b; gradespool=c\nHTTP_SEC_FETCH_DEST=iframe\n"
                   "HTTP_X_API_KEY=k\nHTTP_X_USERNAME=u\nHTTP_HOST=h\nHTTP_IDEMPOTENCY_KEY=i\nREMOTE_ADDR=::1\n"
                   f"REQUEST_RECEIVED=1.5\nCONTENT_LENGTH=9\nCONTENT_TYPE=multipart/form-data; boundary=b\n\n{body}")


def assignments():
    for page in ("assignment.md", "course.md"):
        for block in re.findall(r"```yaml\n# (.)\S*\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S):
            yield "\n".join(block)
    yield 'j\n{"tests": [{"name": "\\ud83d\\ude00", "stdout": "a"}]}'
    yield "r\ntime_zone: UTC\nassignments: {a: &a {path: /, due: 2030-01-01, late_penalty: {percent: 1}}, b: {<<: *a}}"


def projects():
    """A line of letters for the brief, and then each file after a form feed, with its path on its first line."""
    for language in LANGUAGES.values():
        files = language["work"] | language["sample"] | language["own"][0] | language["own"][1]
        texts = [f"{path}\n{text}" for path, text in files.items() if isinstance(text, str)]
        for brief, staffs in (("r", ""), ("rg", "?"), ("c", "="), ("cg", "!"), ("a", "+"), ("rm", "%")):
            yield "\f".join([brief, *(f"lab/{text}" for text in texts), staffs + texts[0], "Makefile\nlab: lab.o"])


def tokens():
    """A key set, a header, claims and a signature."""
    key = {"kty": "RSA", "kid": "k", "use": "sig", "alg": "RS256", "n": "w" * 341 + "Q", "e": "AQAB"}
    for audience, key["e"] in (("c", "AQAB"), (["c", "d"], "AQAB"), ("c", "AQABA=AA")):
        claims = {"iss": "i", "aud": audience, "azp": "c", "exp": 1060, "iat": 1000, "nbf": 1000, "nonce": "n"}
        yield "\n".join([*map(json.dumps, ({"keys": [key]}, {"alg": "RS256", "kid": "k"}, claims)), "A" * 342])


SEEDS = {
    "project": projects(),
    "requests": [*requests(), *tokens()],
    "intake": [b"a.zip\n" + upload for upload in [*MESSY.values(), *(upload for upload, _ in REFUSED.values())]],
    "assignment": assignments(),
    "results": RESULTS + [f"{path.name}\n{path.read_text()}" for path in EXAMPLES.rglob("*")
                          if path.suffix in (".c", ".cpp", ".py", ".java", ".js")],
    "frames": [step() + step(b"a 1.5\nc\n") + step(b"a 1.55") + step(out=b"y\nx") + step(b"aa") + step(b"a c") +
               step(**{".gradespool/result": b"=[1, 2.5]"})],
}

if __name__ == "__main__":
    for name, seeds in SEEDS.items():
        Path(sys.argv[1], name).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            Path(sys.argv[1], name, f"seed-{number}").write_bytes(seed if isinstance(seed, bytes) else seed.encode())
