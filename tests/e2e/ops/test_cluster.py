"""Three nodes on a network of the test's own, one database, and all that can happen to them."""
import contextlib
import ctypes
import shutil
import signal
import subprocess

import pytest

from helpers import ANSWER_GRADER, TEST_HOST
from stack import free_ports, wait_until

pytestmark = pytest.mark.promise_1

CLONE_NEWNET = 0x40000000
PGBOUNCER = """
[databases]
gradespool = host=127.0.0.1 port={database_port}
[pgbouncer]
listen_addr = *
listen_port = {port}
unix_socket_dir =
pool_mode = transaction
default_pool_size = 2
server_login_retry = 1
auth_type = scram-sha-256
auth_file = {users}
"""


def shell(script, *wrapper):
    subprocess.run([*wrapper, "sh", "-ec", script], check=True)


@pytest.fixture
def hosts():
    """Moves this process to a host of its own. Gives a way to run on each of three others, which it reaches."""
    libc = ctypes.CDLL(None)
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(open("/proc/thread-self/ns/net"))
        assert libc.unshare(CLONE_NEWNET) == 0
        stack.callback(libc.setns, home.fileno(), CLONE_NEWNET)
        shell(f"ip link set lo up; ip addr add {TEST_HOST}/32 dev lo")
        wrappers = {}
        for number, name in enumerate(("killed", "cut", "drained"), 1):
            holder = stack.enter_context(subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; cat"],
                                                          stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            holder.stdout.readline()
            wrappers[name] = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
            shell(f"ip link add {name} type veth peer eth0 netns {holder.pid}; ip addr add 10.201.{number}.1/24 dev "
                  f"{name};"
                  f"ip link set {name} up")
            shell(f"ip addr add 10.201.{number}.2/24 dev eth0; ip link set eth0 up; ip route add default via "
                  f"10.201.{number}.1",
                  *wrappers[name])
        yield wrappers


def open_database_to_the_network(stack):
    """Over TLS, and through PgBouncer. Returns how to start it again, and PgBouncer's port."""
    stack.stop("postgres")
    stack.create_certificate([TEST_HOST])
    key = stack.own("postgres.key", "postgres", (stack.folder / "key.pem").read_text())
    with open(stack.folder / "postgres/pg_hba.conf", "a") as rules:
        rules.write("hostssl all all 10.201.0.0/16 scram-sha-256\n")

    def start():
        stack.start_postgres("-h", "*", "-c", "ssl=on", "-c", f"ssl_cert_file={stack.certificate}", "-c",
                             f"ssl_key_file={key}")
    start()
    [port] = free_ports(1)
    users = stack.own("users", "postgres", "".join(f'"{login}" "{word}"\n' for login, word in stack.passwords.items()))
    settings = stack.own("pgbouncer.ini", "postgres",
                         PGBOUNCER.format(database_port=stack.database_port, port=port, users=users))
    stack.spawn("pgbouncer", [shutil.which("pgbouncer", path="/usr/sbin"), settings], "postgres")
    stack.await_service("pgbouncer", lambda: "process up" in stack.log("pgbouncer"))
    return start, port


@pytest.mark.slow
def test_nothing_is_lost_or_recorded_twice_and_a_node_that_was_cut_off_overwrites_nothing(hosts, own_api):
    api = own_api(graderd={"lease": "2s", "workers": 1, "jobe_workers": 0})
    stack, assignment = api.stack, api.publish(ANSWER_GRADER)
    stack.stop("graderd")
    start_postgres, pool_port = open_database_to_the_network(stack)
    direct = stack.database("worker").replace("127.0.0.1", TEST_HOST)
    secure = f"{direct}?sslmode=verify-full&sslrootcert={stack.certificate}"
    stack.stop("api")
    stack.settings["api"] = {"database": stack.database("api").replace(f":{stack.database_port}/", f":{pool_port}/"),
                             "notifications": stack.database("api")}
    stack.start_api()
    expected = {}

    def submit(count, pause):
        for number in range(len(expected), len(expected) + count):
            expected[api.submit(assignment, {"answer.txt": str(number), "pause.txt": pause},
                                user=f"s{number}")] = number

    def running(node):
        return wait_until(lambda: api.sql(
            "SELECT job_id FROM gradespool.run_history JOIN gradespool.queue q USING (run_id) "
            "JOIN gradespool.workers w ON w.id = q.worker_id WHERE w.node = %s", node), f"a run on {node}")[0][0]

    def history(job_id):
        return api.sql("SELECT action, actor FROM gradespool.audit_trail WHERE job_id = %s AND action <> 'claim_lost' "
                       "ORDER BY id OFFSET 1", job_id)
    submit(3, "3")
    stack.start_graderd("drained", hosts["drained"],
                        database=direct.replace(f":{stack.database_port}/", f":{pool_port}/"),
                        notifications=secure)
    for name in ("cut", "killed"):
        stack.start_graderd(name, hosts[name], database=secure)
    contested, orphaned = running("cut"), running("killed")
    shell("ip link set cut down")
    stack.stop("killed", signal.SIGKILL)
    submit(30, "0.2")
    wait_until(lambda: ("result_recorded", "worker:drained") in history(contested), "another node's result")
    assert sorted(api.sql("SELECT name, state FROM gradespool.node_states")) == [
        ("cut", "silent"), ("drained", "ready"), ("killed", "silent")]
    shell("ip link set cut up")
    wait_until(lambda: "claim_had_ended" in stack.log("cut"), "the late result")
    assert history(contested) == [("claimed", "worker:cut"), ("claimed", "worker:drained"),
                                  ("result_recorded", "worker:drained")]
    assert history(orphaned)[0] == ("claimed", "worker:killed")

    submit(30, "0.2")
    running("cut")
    stack.stop("postgres")
    start_postgres()
    running("drained")
    stack.gradectl("drain", "drained", check=True)
    drained_at = api.value("SELECT now()")
    wait_until(stack.is_healthy, "the API")
    submit(5, "0")
    wait_until(lambda: api.value("SELECT count(*) FROM gradespool.queue") == 0, "the queue to empty", 200)
    assert sorted(api.sql("SELECT job_id, score FROM gradespool.run_history")) == sorted(expected.items())
    assert api.sql("SELECT DISTINCT node FROM gradespool.run_history WHERE finished_at > %s", drained_at) == [("cut",)]
    assert api.sql("SELECT DISTINCT count(*) FROM gradespool.audit_trail WHERE action = 'result_recorded' GROUP BY "
                   "job_id") == [(1,)]
    assert api.sql("SELECT intact FROM gradespool.audit_verify()") == [(True,)]
