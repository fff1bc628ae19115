"""The listing of the apps that run on a service plan."""

from trueplan.arm.ids import fold
from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.cloud import Cloud
from trueplan.emulator.listing import page
from trueplan.emulator.messages import Request, Response


class ServicePlanApps(Behaviour):
    type = "Microsoft.Web/serverFarms/sites"

    def route(self, cloud: Cloud, request: Request) -> Response | None:
        plan = fold(request.path.rpartition("/")[0])
        apps = cloud.store.of_type("Microsoft.Web/sites")
        return page(
            cloud,
            request,
            [each for each in apps if fold(str(each["properties"].get("serverFarmId"))) == plan],
        )
