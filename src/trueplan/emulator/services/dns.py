"""Public DNS zones, with the records that Azure makes in them."""

from typing import ClassVar

from trueplan.emulator.behaviour import Behaviour
from trueplan.emulator.messages import Json

_SERVERS = [f"ns{number}-01.azure-dns.invalid." for number in range(1, 5)]
_AUTHORITY = {
    "email": "azuredns-hostmaster.microsoft.com",
    "host": _SERVERS[0],
    "expireTime": 2419200,
    "refreshTime": 3600,
    "retryTime": 300,
    "minimumTTL": 300,
    "serialNumber": 1,
}


class Zone(Behaviour):
    type = "Microsoft.Network/dnsZones"
    defaults: ClassVar[Json] = {"properties": {"nameServers": _SERVERS, "zoneType": "Public"}}
    children: ClassVar[dict[str, Json]] = {
        "NS/@": {"properties": {"TTL": 172800, "NSRecords": [{"nsdname": each} for each in _SERVERS]}},
        "SOA/@": {"properties": {"TTL": 3600, "SOARecord": _AUTHORITY}},
    }
