"""A worker keeps its claim while a large version is on its way to or from the database."""
import contextlib
import socket
import socketserver
import threading
import time

import pytest

from helpers import suite

pytestmark = pytest.mark.promise_1

LEASE_SECONDS = 2
BYTES_PER_SECOND = 1_000_000
# The worker stores the solution's output with the version, and fetches it again to grade.
PRINTS_MUCH = f"print('x' * {2 * LEASE_SECONDS * BYTES_PER_SECOND})"


def pass_slowly(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            time.sleep(len(data) / BYTES_PER_SECOND)
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.database_port)) as database:
            threading.Thread(target=pass_slowly, args=(self.request, database), daemon=True).start()
            pass_slowly(database, self.request)


@contextlib.contextmanager
def slow_database(stack):
    """The workers' address of the stack's database, by way of a slow relay."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        server.database_port = stack.database_port
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield stack.database("worker").replace(f":{stack.database_port}/", f":{server.server_address[1]}/")
        finally:
            server.shutdown()


@pytest.mark.slow
def test_a_claim_outlasts_storing_and_fetching_a_version_for_longer_than_its_lease(own_api):
    # The idle worker is the one that would release the other's claim.
    api = own_api(graderd={"lease": f"{LEASE_SECONDS}s", "workers": 2})
    files = suite({"stdout": {"from": "solution"}}, solution="main.py") | {"main.py": PRINTS_MUCH}
    api.stack.stop("graderd")
    with slow_database(api.stack) as database:
        api.stack.start_graderd(database=database)
        job = api.grade(api.publish(files), {"main.py": PRINTS_MUCH})
        api.stack.stop("graderd")
    assert job["report"]["score"] == 1
    assert api.actions(job["id"]) == ["submitted", "claimed", "result_recorded"]
    assert "claim_had_ended" not in api.stack.log("graderd")
