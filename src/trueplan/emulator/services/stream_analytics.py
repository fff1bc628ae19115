"""Stream Analytics jobs, whose query is both a child and a part of the job's body."""

from typing import Any

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import patched
from trueplan.emulator.messages import Json, Request

_STATES = {"start": "Running", "stop": "Stopped"}


class Job(Behaviour):
    type = "Microsoft.StreamAnalytics/streamingJobs"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        if query := resource["properties"].pop("transformation", None):
            cloud.put(f"{resource['id']}/transformations/{query.get('name') or 'main'}", query)

    def read(self, cloud: Cloud, resource: Json) -> Json:
        query = next(iter(cloud.store.members(f"{resource['id']}/transformations")), None)
        return patched(resource, {"properties": {"transformation": query}})

    def post(self, cloud: Cloud, resource: Json, request: Request) -> Any:
        if request.action in _STATES:
            resource["properties"].update(request.body or {}, jobState=_STATES[request.action])
        return {}
