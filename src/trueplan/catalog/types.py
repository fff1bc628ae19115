"""The kind and form of each resource type's ID."""

from functools import cache
from typing import NamedTuple

from trueplan.catalog.files import read_table


class ResourceType(NamedTuple):
    kind: str  # See the top of types.tsv.
    form: str


@cache
def resource_types() -> dict[str, ResourceType]:
    in_group = "/subscriptions/{subscription}/resourceGroups/{resourceGroup}/providers"
    return {
        row["type"]: ResourceType(row["kind"], row["form"].replace("~", in_group))
        for row in read_table("types.tsv")
    }
