import pytest

from tests.support.arm import Arm


@pytest.fixture
def arm(sandbox):
    client = Arm(sandbox)
    sandbox.clear_log()
    with client.session:
        yield client


@pytest.fixture
def group(sandbox):
    return sandbox.seed_group("rg")
