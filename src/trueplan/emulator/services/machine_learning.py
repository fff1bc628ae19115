"""Azure Machine Learning."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.messages import Json


class Datastore(Behaviour):
    type = "Microsoft.MachineLearningServices/workspaces/dataStores"
    defaults: ClassVar[Json] = {"properties": {"isDefault": False}}
