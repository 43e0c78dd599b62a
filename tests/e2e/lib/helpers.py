import contextlib
import io
import itertools
import json
import os
import signal
import subprocess
import tarfile
import textwrap
import uuid
import zipfile
from pathlib import Path

import psycopg2
import requests

from stack import PROGRAMS, start_time, wait_until

# `make test-full`, `make promise-N` and `make test-examples` run the longest tests at their full size.
IS_FULL_SIZE = "GRADESPOOL_FULL_SIZE" in os.environ
# Only ever an address within a network namespace that a test has made.
TEST_HOST = "10.200.0.1"
ECHO = {"main.py": "print(input())"}
ECHO_SUITE = {"assignment.yaml": "tests: [{name: echoes, stdin: hi, stdout: hi}]"}
ADD_C = '#include <stdio.h>\nint main(void) { int a, b; scanf("%d %d", &a, &b); printf("%d\\n", a + b); return 0; }\n'
ADD_CPP = "#include <iostream>\nint main() { int a, b; std::cin >> a >> b; std::cout << a + b; }\n"
ADD_PY = "print(sum(map(int, input().split())))\n"
ADDS = {"name": "adds", "stdin": "2 3", "stdout": "5\n"}
# Its score is the number in the submission's answer.txt, after any pause that pause.txt asks for.
ANSWER_GRADER = {"grader.py": """
    import os, time
    from result import GradingResult
    def grade_submission(path):
        if os.path.exists("pause.txt"):
            time.sleep(float(open("pause.txt").read()))
        return GradingResult(int(open("answer.txt").read()), 1000)
"""}


def roomy_memory_folder():
    """Writing and deleting clusters on a disk can take minutes of a run. None if there is no such folder."""
    memory = os.statvfs("/dev/shm")
    has_room = memory.f_bavail * memory.f_frsize > 16 << 30
    return "/dev/shm" if has_room and not memory.f_flag & os.ST_NOEXEC else None


def as_bytes(content):
    return content if isinstance(content, bytes) else textwrap.dedent(content).encode()


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def make_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def make_tar(files, mode="w", links=(), link_type=tarfile.SYMTYPE):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
        for name, target in dict(links).items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = link_type, target
            archive.addfile(entry)
    return buffer.getvalue()


def suite(*tests, **keys):
    return {"assignment.json": json.dumps({"tests": tests, **keys}, indent=1)}


def verdicts(report):
    assert report["status"] == "completed", report
    return [test["verdict"] for test in report["tests"]]


def by_name(report):
    return {test["name"]: test for test in report["tests"]}


def detail(test, label):
    return next(each["text"] for each in test["details"] if each["label"].startswith(label))


def podman(*arguments, before=()):
    return subprocess.run([*before, "unshare", "--mount", "podman", "--cgroup-manager=cgroupfs",
                           "--events-backend=none", *arguments], check=True, capture_output=True, text=True).stdout


def descendants(pid):
    """Each live process below `pid`, with its name."""
    found = {}
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in filter(start_time, map(int, listing.read_text().split())):
                found[child] = Path(f"/proc/{child}/comm").read_text().strip()
                found.update(descendants(child))
    return found


def kill_postgres(stack):
    """With all its processes, as a power cut would."""
    server = stack.processes["postgres"][0]
    os.kill(server, signal.SIGSTOP)
    backends = descendants(server)
    for backend in backends:
        with contextlib.suppress(ProcessLookupError):
            os.kill(backend, signal.SIGKILL)
    stack.stop("postgres", signal.SIGKILL)
    wait_until(lambda: not any(map(start_time, backends)), "the backends to end")


def processes_named(stack, name):
    return [pid for pid, own in descendants(stack.processes["graderd"][0]).items() if own == name]


def cap(pid, *limits):
    """As the process's own user, which takes no capability."""
    owner = os.stat(f"/proc/{pid}")
    subprocess.run(["prlimit", f"--pid={pid}", *limits], user=owner.st_uid, group=owner.st_gid, check=True)


class Local:
    """gradectl, with no server."""

    def __init__(self, folder):
        self.folder = folder
        self.wrapper = []
        self.numbers = itertools.count()

    def place(self, content, name=None):
        """A path, for a path, a dict of files, or the bytes of one file."""
        if isinstance(content, Path):
            return content
        folder = self.folder / str(next(self.numbers))
        if isinstance(content, dict):
            return write_files(folder, content)
        return write_files(folder, {name or "upload.zip": content}) / (name or "upload.zip")

    def run(self, *arguments, **options):
        return subprocess.run([*self.wrapper, PROGRAMS / "gradectl", *arguments], capture_output=True, text=True,
                              **options)

    def grade_all(self, assignment, *submissions, options=()):
        done = self.run("grade", "--json", *options, self.place(assignment), *map(self.place, submissions))
        assert done.stdout and not done.stderr, done.stderr
        return [json.loads(line) for line in done.stdout.split("\n")[:-1]]

    def grade(self, assignment, submission, name=None, options=()):
        [report] = self.grade_all(assignment, self.place(submission, name), options=options)
        return report

    def check(self, assignment, *options):
        return self.run("check", *options, self.place(assignment))

    def refusal(self, assignment, *options):
        done = self.check(assignment, *options)
        assert done.returncode == 1, done.stdout
        return done.stderr

    def export(self, assignment):
        """The path of a Gradescope autograder."""
        path = self.folder / f"export-{next(self.numbers)}.zip"
        done = self.run("export", "--gradescope", self.place(assignment), "-o", path)
        assert done.returncode == 0, done.stderr
        return path


class Served(Local):
    """Grades on the service that the environment names, such as an installed one."""

    def grade_all(self, assignment, *submissions, options=()):
        name = f"a-{uuid.uuid4().hex[:8]}"
        registry = {"assignments": {name: {"path": str(self.place(assignment)), "enabled": True}}}
        done = self.run("apply", self.place(json.dumps(registry), "registry.json"))
        assert done.returncode == 0, done.stdout + done.stderr
        return [json.loads(self.run("submit", "--json", name, self.place(each)).stdout) for each in submissions]


class Api:
    """A client of a stack, as one new student."""

    def __init__(self, stack, folder):
        self.stack = stack
        self.folder = folder
        self.user = f"student-{uuid.uuid4().hex[:8]}"
        self.connections = {}

    def call(self, method, path, key=..., user=..., headers=None, url=None, **options):
        named = {"X-API-Key": self.stack.key if key is ... else key, "X-Username": self.user if user is ... else user}
        base = self.stack.url if url is None else url
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, base + path, headers=named | (headers or {}), timeout=120, **options)

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def apply(self, files, name, key=None, options=(), **entry):
        write_files(self.folder / name, files)
        registry = self.folder / f"{name}.json"
        registry.write_text(json.dumps({"assignments": {name: {"enabled": True, **entry}}}))
        environment = os.environ | self.stack.environment() | ({"GRADESPOOL_STAFF_KEY": key} if key else {})
        return subprocess.run([PROGRAMS / "gradectl", "apply", *options, registry], env=environment,
                              capture_output=True, text=True)

    def publish(self, files, name=None, **entry):
        name = name or f"a-{uuid.uuid4().hex[:8]}"
        done = self.apply(files, name, **entry)
        assert done.returncode == 0, done.stdout + done.stderr
        return name

    def post(self, assignment, upload, filename="work.zip", **options):
        content = make_zip(upload) if isinstance(upload, dict) else upload
        return self.call("POST", f"/submit?assignment={assignment}", files={"file": (filename, content)}, **options)

    def submit(self, *arguments, **options):
        reply = self.post(*arguments, **options)
        assert reply.status_code == 200, reply.text
        return reply.json()["job_id"]

    def job(self, job_id, query="", **options):
        reply = self.get(f"/status/{job_id}{query}", **options)
        assert reply.status_code == 200, reply.text
        return reply.json()["job"]

    def finished(self, job_id, **options):
        return wait_until(lambda: "result" in (job := self.job(job_id, "?wait=10", **options)) and job, "a result", 240)

    def grade(self, *arguments, **options):
        caller = {name: options[name] for name in ("key", "user") if name in options}
        return self.finished(self.submit(*arguments, **options), **caller)

    @contextlib.contextmanager
    def one_connection(self, login):
        """Statements within it share that login's connection, since making one takes longer than most of them."""
        with contextlib.closing(psycopg2.connect(self.stack.database(login))) as self.connections[login]:
            try:
                yield
            finally:
                del self.connections[login]

    def sql(self, statement, *values, login="admin"):
        with contextlib.ExitStack() as closing:
            connection = self.connections.get(login) or closing.enter_context(
                contextlib.closing(psycopg2.connect(self.stack.database(login))))
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def value(self, statement, *values):
        return self.sql(statement, *values)[0][0]

    def enter(self, function, *values, caller=None):
        """The rows of a function of the workers' or, given a `caller`'s credentials, of the API's."""
        if caller is not None:
            values = json.dumps(caller), *values
        statement = f"SELECT * FROM gradespool.call_{function}(%s{', %s' * len(values)})"
        return self.sql(statement, self.stack.schema, *values, login=function.partition("_")[0])

    def await_claim(self, job_id):
        wait_until(lambda: self.value("SELECT count(*) FROM gradespool.audit_trail WHERE job_id = %s "
                                      "AND action = 'claimed'", job_id), "a claim")

    def new_key(self, role="client", course="default"):
        return self.value("SELECT gradespool.key_create(%s, %s, %s)", f"key-{uuid.uuid4().hex[:8]}", role, course)

    def actions(self, job_id):
        rows = self.sql("SELECT action FROM gradespool.audit_trail WHERE job_id = %s ORDER BY id", job_id)
        return [action for action, in rows]

    def new_hooked_course(self, receiver, files=ECHO_SUITE):
        """A course with the assignment `lab` and a webhook: its name, a staff key, and the webhook's secret."""
        course = f"course-{self.user}"
        key = self.new_key("staff", course)
        self.publish(files, "lab", key=key)
        return course, key, self.value("SELECT gradespool.webhook_add(%s, %s)", receiver.url, course)
