"""Load balancers, gateways and hubs, whose children also show in their own bodies."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.messages import Json


class LoadBalancer(Behaviour):
    type = "Microsoft.Network/loadBalancers"
    inline = ("backendAddressPools", "inboundNatRules")


class Gateway(Behaviour):
    type = "Microsoft.Network/virtualNetworkGateways"
    inline = ("natRules",)


class VpnGateway(Behaviour):
    type = "Microsoft.Network/vpnGateways"
    inline = ("natRules",)


class Circuit(Behaviour):
    type = "Microsoft.Network/expressRouteCircuits"
    inline = ("authorizations", "peerings")


class HubRouteTable(Behaviour):
    type = "Microsoft.Network/virtualHubs/hubRouteTables"
    singletons = ("defaultroutetable", "noneroutetable")
    defaults: ClassVar[Json] = {"properties": {"labels": [], "routes": []}}
