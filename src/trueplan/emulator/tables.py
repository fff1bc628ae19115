"""The tables in `data/`: a line of JSON for each type, decoded when that type is first asked for."""

from functools import cache
from importlib.resources import files
from typing import TypeVar

import msgspec

T = TypeVar("T")


def row(table: str, key: str, form: type[T]) -> T:
    return msgspec.json.decode(_lines(table).get(key, "{}"), type=form)


@cache
def _lines(table: str) -> dict[str, str]:
    text = files(__package__).joinpath(f"data/{table}.tsv").read_text(encoding="utf-8")
    return dict(line.split("\t") for line in text.splitlines() if not line.startswith("#"))
