import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from helpers import Api, Local  # noqa: E402
from stack import Stack  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: run by `make test-slow` instead of `make test`")


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (len(stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))


@pytest.fixture(scope="session")
def stack():
    """Shared, with the default settings. A test that stops or fills anything starts its own."""
    with Stack() as running:
        yield running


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
    return Local(tmp_path)
