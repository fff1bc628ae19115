"""Rewrites the catalog's listings.tsv from a table that compares recorded listings with recorded GETs.

    python -m scripts.derive_listings list_vs_get.tsv

The table's columns are type, list_scope, compared, identical, recordings and last_year.
"""

import sys
from collections import defaultdict
from pathlib import Path

from scripts.catalog.tables import Row, read_rows, write_rows
from trueplan.catalog.types import resource_types

_TARGET = Path(__file__).parents[1] / "src/trueplan/catalog/data/listings.tsv"
_SCOPES = ("parent", "resource_group")
_LEAST_COMPARED, _LEAST_RECORDINGS, _FIRST_YEAR = 3, 2, 2023
_RECORDS = ("a", "aaaa", "cname", "mx", "ptr", "srv", "txt")
# What large states are made of. These are taken on thinner evidence, but never against it.
_CHOSEN = {
    *(f"microsoft.network/dnszones/{kind}" for kind in (*_RECORDS, "caa", "ns")),
    *(f"microsoft.network/privatednszones/{kind}" for kind in (*_RECORDS, "virtualnetworklinks")),
    "microsoft.network/dnsforwardingrulesets/virtualnetworklinks",
    "microsoft.network/networksecuritygroups/securityrules",
    "microsoft.network/routetables/routes",
    "microsoft.network/virtualnetworks/subnets",
    "microsoft.network/virtualnetworks/virtualnetworkpeerings",
    "microsoft.managedidentity/userassignedidentities",
    "microsoft.authorization/roleassignments",
}
# The provider also asks for the keys or secrets of each, which only the real provider may have.
_NEED_KEYS = {
    "microsoft.app/containerapps",
    "microsoft.app/jobs",
    "microsoft.containerregistry/registries",
    "microsoft.containerservice/managedclusters",
}


def listed_rows(comparisons: list[Row], managed: set[str]) -> list[Row]:
    """A row for each type whose listing can be trusted. `managed` are the Azure types that azurerm has."""
    by_type: defaultdict[str, list[Row]] = defaultdict(list)
    for row in comparisons:
        if row["list_scope"] in (*_SCOPES, "subscription"):
            by_type[row["type"].lower()].append(row)
    rows = []
    for name in sorted(managed - _NEED_KEYS | _CHOSEN):
        used = [row for row in by_type[name] if row["list_scope"] in _SCOPES]
        is_recorded = any(map(_is_enough, used))
        if (is_recorded or name in _CHOSEN) and all(
            row["identical"] == row["compared"] for row in by_type[name]
        ):
            compared = sum(int(row["compared"]) for row in used)
            rows.append(
                {"type": name, "basis": "recorded" if is_recorded else "chosen", "compared": str(compared)}
            )
    return rows


def _is_enough(row: Row) -> bool:
    found = (int(row[column]) for column in ("compared", "recordings", "last_year"))
    return all(map(int.__ge__, found, (_LEAST_COMPARED, _LEAST_RECORDINGS, _FIRST_YEAR)))


def _azure_type(form: str) -> str:
    namespace, *segments = form.rpartition("/providers/")[2].split("/")
    return "/".join([namespace, *segments[::2]]).lower()


if __name__ == "__main__":
    types = {_azure_type(each.form) for each in resource_types().values() if each.kind == "arm"}
    write_rows(_TARGET, listed_rows(read_rows(Path(sys.argv[1])), types))
