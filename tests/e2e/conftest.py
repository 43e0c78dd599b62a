import fcntl
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "e2e/lib")]

from helpers import IS_FULL_SIZE, TEST_HOST, Api, Local, Served, podman, roomy_memory_folder  # noqa: E402
from stack import Stack  # noqa: E402


def pytest_configure(config):
    Stack.scratch = roomy_memory_folder() or Stack.scratch
    config.addinivalue_line("markers", "slow: run by `make test-slow` instead of `make test`")
    config.addinivalue_line("markers", "alone: a slow test that needs the machine to itself")
    for number in range(1, 7):
        config.addinivalue_line("markers", f"promise_{number}: run by `make promise-{number}`")


def pytest_collection_modifyitems(config, items):
    too_long = set() if IS_FULL_SIZE else set((TESTS / "e2e/too_long.txt").read_text().splitlines())
    left_out = [item for item in items if {item.name, item.originalname} & too_long]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (len(stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))


@pytest.fixture(scope="session")
def stack():
    """Shared, with the default settings. A test that stops or fills anything starts its own."""
    with Stack() as running:
        yield running


@pytest.fixture(scope="session", autouse=True)
def image_stores():
    """Podman's and gradectl's, instead of the machine's own. A build's user must be able to reach them."""
    folder = Path(tempfile.mkdtemp(prefix="image-stores-", dir="/var/tmp"))
    folder.chmod(0o711)
    (folder / "storage.conf").write_text(f'[storage]\ndriver = "overlay"\ngraphroot = "{folder}/podman"\n'
                                         f'runroot = "{folder}/run"\n')
    (folder / "registries.conf").write_text(f'[[registry]]\nlocation = "{TEST_HOST}:5000"\ninsecure = true\n')
    os.environ.update(CONTAINERS_STORAGE_CONF=str(folder / "storage.conf"), GRADESPOOL_STATE=str(folder / "state"),
                      CONTAINERS_REGISTRIES_CONF=str(folder / "registries.conf"), DOCKER_HOST=f"unix://{folder}/none")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def base_image(image_stores, tmp_path_factory):
    """A small Debian, under the names that builds start from, so that no registry is asked."""
    folder = tmp_path_factory.getbasetemp()
    archive = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "base.tar"
    # One of pytest's processes makes it for all.
    with open(f"{archive}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not archive.exists():
            subprocess.run(["unshare", "--mount", "mmdebstrap", "--quiet", "--variant=apt",
                            "--include=python3-minimal,libpython3-stdlib", "bookworm", image_stores / "base.tar"],
                           check=True)
            shutil.move(image_stores / "base.tar", archive)
    podman("import", archive, "docker.io/library/debian:12")
    podman("tag", "debian:12", "docker.io/gradescope/autograder-base:latest")
    return archive


@pytest.fixture
def api(stack, tmp_path):
    return Api(stack, tmp_path)


@pytest.fixture
def own_api(tmp_path):
    """Starts a stack with the given settings, for this test alone."""
    stacks = []

    def start(**settings):
        stacks.append(Stack(**settings).__enter__())
        return Api(stacks[-1], tmp_path)
    yield start
    for each in stacks:
        each.down()


@pytest.fixture
def local(tmp_path):
    return (Served if os.environ.get("GRADESPOOL_INSTALLED") else Local)(tmp_path)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.received.put((self.path, self.headers["Gradespool-Signature"], body))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.status, server.received, server.url = 204, queue.Queue(), f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()
