"""Reads and writes the catalog's tab-separated files, and leaves the comment at their top as it is."""

from collections.abc import Iterable
from pathlib import Path

from scripts.catalog.go import read

Row = dict[str, str]


def read_rows(path: Path) -> list[Row]:
    header, *rows = (line.split("\t") for line in read(path).splitlines() if not line.startswith("#"))
    return [dict(zip(header, row, strict=True)) for row in rows]


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    lines = read(path).splitlines()
    top = lines[: next(index for index, line in enumerate(lines) if not line.startswith("#")) + 1]
    body = ("\t".join(row.get(column, "") for column in top[-1].split("\t")) for row in rows)
    path.write_text("\n".join((*top, *body)) + "\n", encoding="utf-8")
