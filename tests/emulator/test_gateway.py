"""The emulator over a store that waits for the network, and with its refusals switched off."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.arm import Arm
from trueplan.emulator.cloud import SUBSCRIPTION
from trueplan.emulator.gateway import Gateway
from trueplan.emulator.messages import Request
from trueplan.emulator.store import MemoryStore

GROUP = f"/subscriptions/{SUBSCRIPTION}/resourceGroups/rg"
NETWORK = f"{GROUP}/providers/Microsoft.Network"


@pytest.fixture
def lenient():
    with closing(Gateway(MemoryStore(), refuses=False)) as gateway:
        gateway.start()
        yield gateway


def ask(gateway, method, path, body=None):
    request = Request(method, path, {"api-version": "1"}, body, client="someone", host=gateway.server.address)
    return gateway.answer(request).status, request.invented


def test_requests_wait_for_a_slow_store_at_the_same_time():
    everybody = threading.Barrier(8, timeout=60)

    class Slow(MemoryStore):
        blocks = True

        def get(self, path):
            everybody.wait()
            return {"id": path, "properties": {}}

    with closing(Gateway(Slow())) as gateway, ThreadPoolExecutor(8) as pool:
        gateway.start()
        arm = Arm(SimpleNamespace(url=gateway.cloud.url, certificate=gateway.server.certificate))
        assert (
            list(pool.map(lambda number: arm("GET", f"{GROUP}{number}").status_code, range(8))) == [200] * 8
        )


def test_a_cloud_that_refuses_nothing_accepts_what_azure_would_not(lenient):
    cloud, subnet = lenient.cloud, f"{NETWORK}/virtualNetworks/missing/subnets/a"
    cloud.put(f"{GROUP}/providers/Microsoft.Authorization/locks/all", {"properties": {"level": "ReadOnly"}})
    cloud.namespaces.set_state(SUBSCRIPTION, "Microsoft.Network", "NotRegistered")
    address = {"name": "a", "properties": {"subnet": {"id": subnet}}}
    cloud.put(f"{NETWORK}/networkInterfaces/user", {"properties": {"ipConfigurations": [address]}})

    assert ask(lenient, "PUT", subnet, {})[0] == 201
    assert ask(lenient, "DELETE", subnet)[0] == 200
    assert cloud.store.get(subnet) is None
    assert ask(lenient, "PATCH", f"{NETWORK}/routeTables/missing", {})[0] == 200


def test_an_answer_says_whether_it_was_read_or_invented(lenient):
    lenient.cloud.put(GROUP, {})
    relay = lenient.cloud.put(f"{GROUP}/providers/Microsoft.Relay/namespaces/r", {})["id"]

    assert ask(lenient, "GET", relay) == (200, False)
    assert ask(lenient, "GET", f"{relay}2") == (404, False)
    assert ask(lenient, "GET", f"{relay}/networkRuleSets/default") == (200, True)
    assert ask(lenient, "POST", f"{relay}/authorizationRules/RootManageSharedAccessKey/listKeys") == (
        200,
        True,
    )
