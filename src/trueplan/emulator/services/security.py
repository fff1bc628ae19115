"""Microsoft Defender's plans."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.messages import Json


class Pricing(Behaviour):
    type = "Microsoft.Security/pricings"
    defaults: ClassVar[Json] = {"properties": {"pricingTier": "Free"}}
