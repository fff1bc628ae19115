"""Data Factory's integration runtimes, and its triggers, which only their actions start and stop."""

from typing import Any

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import dig
from trueplan.emulator.messages import Json, Request

_STATES = {"start": "Started", "stop": "Stopped"}


class Trigger(Behaviour):
    type = "Microsoft.DataFactory/factories/triggers"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        resource["properties"]["runtimeState"] = dig(previous, "properties", "runtimeState") or "Stopped"

    def post(self, cloud: Cloud, resource: Json, request: Request) -> Any:
        if request.action in _STATES:
            resource["properties"]["runtimeState"] = _STATES[request.action]
        return {}


class IntegrationRuntime(Behaviour):
    type = "Microsoft.DataFactory/factories/integrationRuntimes"

    def post(self, cloud: Cloud, resource: Json, request: Request) -> Any:
        if request.action == "getstatus":
            return {"properties": {"type": resource["properties"].get("type"), "state": "Online"}}
        return super().post(cloud, resource, request)
