"""Logic app workflows."""

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import fill
from trueplan.emulator.messages import Json


class Workflow(Behaviour):
    type = "Microsoft.Logic/workflows"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        if isinstance(definition := resource["properties"].get("definition"), dict):
            fill(definition, {"parameters": {}})


class Trigger(Behaviour):
    """Triggers are written as part of their workflow's definition."""

    type = f"{Workflow.type}/triggers"
    singletons = ("*",)
