"""Derives each type's row from a checkout, and applies the reviewed overrides to it."""

from pathlib import Path
from typing import NamedTuple

from scripts.catalog.ids import describe_id
from scripts.catalog.resources import resources
from scripts.catalog.sends import sends
from scripts.catalog.tables import Row, read_rows

OVERRIDES = Path(__file__).with_name("overrides.tsv")


class Derived(NamedTuple):
    rows: dict[str, Row]  # The columns of types.tsv and requests.tsv, by type.
    overridden: int  # How many values an override replaced.
    to_review: list[str]  # Values that no longer read as they did when their override was written.


def derive(checkout: Path, overrides: Path = OVERRIDES) -> Derived:
    reviewed: dict[tuple[str, str], dict[str, str]] = {}
    for each in read_rows(overrides):
        for name in each["types"].split():
            reviewed.setdefault((f"azurerm_{name}", each["column"]), {})[each["derived"]] = each["reviewed"]
    rows, overridden, to_review = {}, 0, []
    for name, resource in sorted(resources(checkout).items()):
        row = describe_id(resource, checkout)
        row |= sends(resource, is_data_plane=row["kind"] == "data_plane")
        for column, value in row.items():
            if value in (known := reviewed.get((name, column), {})):
                row[column] = known[value]
                overridden += known[value] != value
            elif known and value not in known.values():
                to_review.append(f"{name}: {column} now reads as {value!r}, so its override is not applied")
        if not row["form"]:
            to_review.append(f"{name}: no form of ID was found, so it is left out")
        else:
            rows[name] = row
    return Derived(rows, overridden, to_review)
