"""Automation runbooks and configurations, whose content is sent and read as text."""

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.documents import dig
from trueplan.emulator.messages import Json, Request, Response
from trueplan.emulator.paths import parent_of
from trueplan.emulator.resources import finished, require

_ACCOUNTS = "Microsoft.Automation/automationAccounts"


class Draft(Behaviour):
    type = f"{_ACCOUNTS}/runbooks/draft"

    def route(self, cloud: Cloud, request: Request) -> Response | None:
        if (request.method, request.action) != ("PUT", "content"):
            return None
        require(cloud, parent_of(request.path))["content"] = request.content.decode(errors="replace")
        return finished(cloud, 202, None)


class RunbookContent(Behaviour):
    type = f"{_ACCOUNTS}/runbooks/content"

    def route(self, cloud: Cloud, request: Request) -> Response:
        owner = require(cloud, parent_of(request.path))
        text = owner.get("content") or dig(owner, "properties", "source", "value") or ""
        return Response(200, text.encode(), {"Content-Type": "text/powershell"})


class ConfigurationContent(RunbookContent):
    type = f"{_ACCOUNTS}/configurations/content"


class Runbook(Behaviour):
    type = f"{_ACCOUNTS}/runbooks"

    def write(self, cloud: Cloud, resource: Json, previous: Json | None) -> None:
        resource["content"] = dig(previous, "content")

    def read(self, cloud: Cloud, resource: Json) -> Json:
        return {name: value for name, value in resource.items() if name != "content"}
