import pytest

from helpers import Api
from lms import Platform


@pytest.fixture(scope="session")
def shared_platform(stack):
    running = Platform(Api(stack, None))
    assert running.register().ok
    yield running
    running.close()


@pytest.fixture
def lms(shared_platform):
    """A platform that is registered with the shared stack."""
    shared_platform.control(refusals=[], attempts=None)
    return shared_platform
