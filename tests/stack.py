"""A private Gradespool: PostgreSQL, nginx, gradespool.fcgi and graderd, on free loopback ports.

`make demo`, `make up` and `make down` run this file, and the tests import it. It needs root.
"""
import contextlib
import functools
import glob
import hashlib
import json
import os
import pwd
import secrets
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from pathlib import Path

import demo_class
import sites
from sites import ROOT

BUILD = ROOT / "build"
EXAMPLES = ROOT / "graders/examples"
PROGRAMS = ROOT / os.environ.get("GRADESPOOL_PROGRAMS", "build")
# The web server, and any prefix, of the stacks that name none: nginx, apache or cgi, and then perhaps /grader.
WEB = os.environ.get("GRADESPOOL_WEB", "nginx")
ADMIN_PASSWORD = secrets.token_hex(16)
STOP_ORDER = ("web", "api", "graderd", "postgres")


def describe_node(name="test", cores=100):
    """As graderd would, for a test that is the worker itself."""
    return json.dumps({"name": name, "daemon": str(uuid.uuid5(uuid.NAMESPACE_DNS, name)), "lease_ms": 60000,
                       "labels": [], "cores": cores, "memory": cores << 30})


def credentials(key, username=None):
    """As gradespool.fcgi gives them to the database."""
    return {"key_sha256": hashlib.sha256(key.encode()).hexdigest(), "username": username}


def free_ports(count):
    with contextlib.ExitStack() as sockets:
        bound = [sockets.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in bound]


def postgres_program(name):
    return max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"), key=lambda path: float(path.split("/")[4]))


def image_stores():
    return {name: value for name, value in os.environ.items() if name.startswith(("CONTAINERS_", "DOCKER_"))}


def start_time(pid):
    """With its number, this names a process for good. None once it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


@functools.cache
def empty_cluster():
    """Made once, since a copy takes a tenth of the time."""
    folder = tempfile.TemporaryDirectory(prefix="gradespool-empty-", dir=Stack.scratch)
    (password := Path(folder.name, "password")).write_text(ADMIN_PASSWORD)
    for path in (folder.name, password):
        shutil.chown(path, "postgres")
    subprocess.run([postgres_program("initdb"), "--no-sync", "--auth=scram-sha-256", "--username=admin",
                    "--pwfile=password", "--encoding=UTF8", "--locale=C", "data"],
                   user="postgres", cwd=folder.name, stdout=subprocess.DEVNULL, check=True, env={})
    return folder


class Stack:
    scratch = "/tmp"

    def __init__(self, api=None, graderd=None, web=WEB):
        """`api` and `graderd` are settings beside the stack's own."""
        # Not in the checkout: other users must reach it, and a socket's path must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="gradespool-", dir=Stack.scratch))
        self.folder.chmod(0o711)
        self.certificate = self.folder / "cert.pem"
        # The tests' LTI platform has the web server's certificate.
        trust = {"ca_file": str(self.certificate)}
        self.settings = {"api": trust | (api or {}), "graderd": trust | (graderd or {})}
        self.processes = {}
        self.children = {}
        self.database_port, self.port, self.tls_port = free_ports(3)
        self.passwords = {login: secrets.token_hex(16) for login in ("api", "worker", "keeper", "auditor")}
        self.passwords["admin"] = ADMIN_PASSWORD
        self.web, slash, prefix = web.partition("/")
        self.prefix = slash + prefix
        self.url = f"http://127.0.0.1:{self.port}{self.prefix}"
        self.tls_url = f"https://127.0.0.1:{self.tls_port}{self.prefix}"
        self.key = self.staff_key = ""

    def __enter__(self):
        try:
            self.up()
        except BaseException:
            self.down()
            raise
        return self

    def __exit__(self, *exception):
        self.down()

    def database(self, login="admin", name="gradespool"):
        return f"postgresql://{login}:{self.passwords[login]}@127.0.0.1:{self.database_port}/{name}"

    @functools.cached_property
    def schema(self):
        """The digest that an entry point takes first."""
        return self.psql("SELECT sha256 FROM gradespool.loaded_schema")

    def environment(self):
        return {"GRADESPOOL_URL": self.url, "GRADESPOOL_TLS_URL": self.tls_url, "GRADESPOOL_CA": str(self.certificate),
                "GRADESPOOL_KEY": self.key, "GRADESPOOL_STAFF_KEY": self.staff_key, "GRADESPOOL_DB": self.database()}

    def psql(self, script, name="gradespool"):
        """The password goes in the environment, where other users cannot read it."""
        command = [postgres_program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-U", "admin",
                   "-p", str(self.database_port), name]
        return subprocess.run(command, input=script, text=True, stdout=subprocess.PIPE, check=True,
                              env={"PGPASSWORD": self.passwords["admin"]}).stdout.strip()

    def gradectl(self, *arguments, **options):
        return subprocess.run([PROGRAMS / "gradectl", *arguments], env=os.environ | self.environment(), **options)

    def own(self, name, user, text=None):
        """Makes a file, or without `text` a folder, that only `user` can use."""
        path = self.folder / name
        if text is None:
            path.mkdir(0o700, exist_ok=True)
        else:
            path.touch(0o600)
            path.write_text(text)
        shutil.chown(path, user, pwd.getpwnam(user).pw_gid)
        return path

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def spawn(self, name, command, user="root"):
        with open(self.folder / f"{name}.log", "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.folder, start_new_session=True,
                user=user, group=pwd.getpwnam(user).pw_gid, extra_groups=[], env={"PATH": "/usr/sbin:/usr/bin:/bin"} |
                image_stores())
        self.children[name] = child
        self.processes[name] = (child.pid, start_time(child.pid))

    def await_service(self, name, condition):
        def started():
            if self.children[name].poll() is not None:
                raise RuntimeError(f"{name} did not start:\n{self.log(name)}")
            return condition()
        wait_until(started, name)

    def create_cluster(self):
        subprocess.run(["cp", "-a", Path(empty_cluster().name, "data"), self.folder / "postgres"], check=True)

    def start_postgres(self, *options):
        self.spawn("postgres", [postgres_program("postgres"), "-D", self.folder / "postgres", "-h", "127.0.0.1",
                                "-p", str(self.database_port), "-k", "", "-c", "max_connections=400", *options],
                   "postgres")
        ready = [postgres_program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.database_port)]
        self.await_service("postgres", lambda: subprocess.run(ready).returncode == 0)

    def create_database(self):
        self.psql("CREATE DATABASE gradespool", "postgres")
        self.gradectl("migrate", check=True, stdout=subprocess.DEVNULL)
        self.key, self.staff_key = self.psql(f"""
            CREATE ROLE api LOGIN PASSWORD '{self.passwords["api"]}' IN ROLE gradespool_api;
            CREATE ROLE worker LOGIN PASSWORD '{self.passwords["worker"]}' IN ROLE gradespool_worker;
            CREATE ROLE keeper LOGIN PASSWORD '{self.passwords["keeper"]}' IN ROLE gradespool_admin;
            CREATE ROLE auditor LOGIN PASSWORD '{self.passwords["auditor"]}';
            SELECT gradespool.auditor_add('auditor');
            SELECT gradespool.key_create('client');
            SELECT gradespool.key_create('staff', 'staff');""").split()

    def start_api(self):
        address = self.own("api", "www-data") / "fcgi.sock"
        settings = {"database": self.database("api"), "socket": str(address)} | self.settings["api"]
        # www-data may have no way into the checkout.
        program = self.folder / "gradespool.fcgi"
        program.unlink(missing_ok=True)
        shutil.copyfile(PROGRAMS / program.name, program)
        program.chmod(0o755)
        address.unlink(missing_ok=True)
        command = [program, "--config", self.own("api.json", "www-data", json.dumps(settings))]
        if self.web != "cgi":
            self.spawn("api", command, "www-data")
            self.await_service("api", address.exists)

    def start_graderd(self, name="graderd", wrapper=(), **settings):
        usual = {"database": self.database("worker"), "name": name, "state": str(self.folder / name)}
        path = self.own(f"{name}.json", "root", json.dumps(usual | self.settings["graderd"] | settings))
        (self.folder / f"{name}.log").touch(0o600)
        before = self.log(name).count("ready")
        self.spawn(name, [*wrapper, PROGRAMS / "graderd", "--config", path])
        self.await_service(name, lambda: self.log(name).count("ready") > before)

    def create_certificate(self, addresses=("127.0.0.1",)):
        names = ",".join(["DNS:localhost", *(f"IP:{address}" for address in addresses)])
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=localhost", "-addext", f"subjectAltName={names}",
                        "-keyout", self.folder / "key.pem", "-out", self.certificate], check=True, capture_output=True)
        self.certificate.chmod(0o644)

    def start_web(self):
        self.create_certificate()
        self.own("web", "www-data")
        self.own("access.log", "root", "")
        (self.own("other-site", "www-data") / "page.txt").write_text("another site")
        self.spawn("web", getattr(sites, self.web)(self))
        self.await_service("web", self.is_healthy)

    def request(self, path, **options):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(self.url + path, **options), timeout=10) as reply:
            return json.load(reply)

    def is_healthy(self):
        try:
            return self.request("/health")["status"] == "ok"
        except OSError:
            return False

    def link(self, route, user):
        return self.request(route, data=b"", headers={"X-API-Key": self.key, "X-Username": user})["url"]

    def up(self):
        self.create_cluster()
        self.start_postgres()
        self.create_database()
        self.start_api()
        self.start_web()
        self.start_graderd()

    def stop(self, name, number=None):
        """Returns the exit status, if this process started it."""
        if name in self.processes:
            stop_process(name, *self.processes.pop(name), number)
        return self.children.pop(name).wait() if name in self.children else None

    def down(self):
        for name in sorted(self.processes, key=lambda name: name == "postgres"):
            self.stop(name)
        shutil.rmtree(self.folder)


def stop_process(name, pid, started, number=None):
    if started is None or start_time(pid) != started:
        return
    handle = os.pidfd_open(pid)
    # SIGINT is PostgreSQL's word for not waiting for its clients.
    for each in (number or (signal.SIGINT if name == "postgres" else signal.SIGTERM), signal.SIGKILL):
        signal.pidfd_send_signal(handle, each)
        if select.select([handle], [], [], 60)[0]:
            break
    os.close(handle)


def write_for_caller(path, text):
    path.unlink(missing_ok=True)
    path.touch(0o600)
    path.write_text(text)
    os.chown(path, BUILD.stat().st_uid, BUILD.stat().st_gid)


def up():
    down()
    stack = Stack().__enter__()
    write_for_caller(BUILD / "stack.json", json.dumps({"folder": str(stack.folder), "processes": stack.processes}))
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in stack.environment().items()]
    write_for_caller(BUILD / "stack.env", "".join(lines))
    stack.gradectl("apply", EXAMPLES / "registry.yaml", check=True)
    students, staffs = demo_class.fill(stack)
    print(f"\nGradespool is at {stack.url}, and its logs are in {stack.folder}. Try:\n\n"
          "  . build/stack.env\n  build/gradectl submit add graders/examples/c/solution\n  make down\n\n"
          "It has a small made-up class. These addresses last two hours:\n\n"
          f"  A student's pages: {students}\n\n  The staff's pages: {staffs}")


def down():
    record = BUILD / "stack.json"
    if not record.exists():
        return
    state = json.loads(record.read_text())
    for name in STOP_ORDER:
        stop_process(name, *state["processes"][name])
    shutil.rmtree(state["folder"], ignore_errors=True)
    record.unlink()
    (BUILD / "stack.env").unlink(missing_ok=True)


def demo():
    print("Starting a private PostgreSQL, nginx, gradespool.fcgi and graderd.", flush=True)
    with Stack() as stack:
        print("\n$ gradectl apply graders/examples/registry.yaml", flush=True)
        stack.gradectl("apply", EXAMPLES / "registry.yaml", check=True)
        for user, sample in (("first-try", "wrong"), ("second-try", "solution")):
            upload = shutil.make_archive(str(stack.folder / sample), "zip", EXAMPLES / "c", sample)
            print(f"\n$ gradectl submit add {sample}.zip --user {user}", flush=True)
            stack.gradectl("submit", "add", upload, "--user", user, check=True)
        link = stack.link("/assignments/add/upload-link", "third-try")
        print('\n$ curl -X POST -H "X-API-Key: $GRADESPOOL_KEY" -H "X-Username: third-try" '
              f'"$GRADESPOOL_URL/assignments/add/upload-link"\n{link}')
    print("\nThat is how a platform gets a student's upload page. This stack is gone again;\n"
          "`make up` keeps one running, and prints links for a student and for the staff.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *ignored: sys.exit(1))
    try:
        {"up": up, "down": down, "demo": demo}[sys.argv[1]]()
    except (RuntimeError, TimeoutError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
