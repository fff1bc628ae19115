"""Adds one release's rows to the tables, which also describe earlier releases."""

from itertools import groupby

from scripts.catalog.ids import shape
from scripts.catalog.tables import Row
from trueplan.model.provider import parse_version

REQUEST_COLUMNS = ("create", "update", "destroy", "suffix", "parent", "names", "when")


def merged_types(stored: list[Row], derived: dict[str, Row], previous: str, release: str) -> list[Row]:
    """`previous` is the newest release that the table describes."""
    rows = {row["type"]: row | {"last": row["last"] or previous} for row in stored}
    for name, new in derived.items():
        old = rows.get(name, {"type": name, "first": release, "form": ""})
        form = old["form"] if shape(old["form"]) == shape(new["form"]) else new["form"]
        rows[name] = old | {"kind": new["kind"], "form": form, "last": ""}
    return [rows[name] for name in sorted(rows)]


def merged_requests(stored: list[Row], derived: dict[str, Row], previous: str, release: str) -> list[Row]:
    """A row that this release changes or drops stays, for the versions before it."""
    major = release.partition(".")[0]
    boundary = release if previous.startswith(f"{major}.") else f"{major}.0.0"
    by_type = {name: list(rows) for name, rows in groupby(stored, key=lambda row: row["type"])}
    merged = []
    for name in sorted(by_type.keys() | derived.keys()):
        older = [row for row in by_type.get(name, ()) if row["before"]]
        if release != previous:
            older += [row | {"before": boundary} for row in by_type.get(name, ()) if not row["before"]]
        older.sort(key=lambda row: parse_version(row["before"]) or (), reverse=True)
        if new := derived.get(name):
            merged.append(new | {"type": name, "before": ""})
            if older and all(older[0][column] == new[column] for column in REQUEST_COLUMNS):
                del older[0]
        merged += older
    return merged
