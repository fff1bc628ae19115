"""A user's own file in `trueplan.sandbox.services`, written against the released modules."""

import sys

import pytest

from trueplan.emulator.behaviour import discover
from trueplan.sandbox import services

SERVICE = """
from trueplan.sandbox.behaviour import Behaviour
from trueplan.sandbox.cloud import Cloud
from trueplan.sandbox.messages import ArmError

class Cache(Behaviour):
    type = "Microsoft.Cache/redis"
    defaults = {"properties": {"sslPort": 1}}
    actions = {"listKeys": {"primaryKey": "mine"}}

    def write(self, cloud: Cloud, resource, previous):
        cloud.put(resource["id"] + "/notes/first", {})

    def delete(self, cloud, resource):
        if cloud.store.members(resource["id"] + "/notes"):
            raise ArmError(409, "HasNotes", "Delete the notes first.")
"""


@pytest.fixture
def own_service(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SERVICE)
    monkeypatch.setattr(services, "__path__", [str(tmp_path)])
    discover.cache_clear()
    yield
    discover.cache_clear()
    sys.modules.pop(f"{services.__name__}.mine")


def test_it_takes_the_place_of_the_built_in_one(own_service, arm, group):
    cache = f"{group}/providers/Microsoft.Cache/redis/cache"

    assert arm("PUT", cache, {}).json()["properties"]["sslPort"] == 1
    assert arm("POST", f"{cache}/listKeys").json() == {"primaryKey": "mine"}
    assert arm.refusal("DELETE", cache) == (409, "HasNotes")
