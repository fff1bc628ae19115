"""Every value that Azure was recorded to add to a resource, also those that it adds only sometimes."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# What the sandbox derives from the resource itself, and maps whose keys hold dots.
_NOT_TAKEN = re.compile(
    r"^(identity|systemData|id|name|type|location)\b|\*|provisioningState|customProperties|\.id$"
)
# A value of a test's own, which would only break the provider's parsers.
_OF_A_TEST = re.compile(r"name\d+x|REDACTED|/subscriptions/|\{sub\}", re.IGNORECASE)
_MIN_RECORDINGS = 2
# A rarer value belongs to a special kind of resource, and can crash the provider in a plain one.
_MIN_SHARE = 0.1


class Recordings:
    """The tables of a folder that `scripts/derive_recorded.py` describes, by resource type in lower case."""

    def __init__(self, folder: Path) -> None:
        self._filled: set[str] = set()
        self._answers: dict[str, list[Any]] = defaultdict(list)
        for line in (folder / "exchanges.jsonl").read_text().splitlines():
            self._answers[(each := json.loads(line))["type"].lower()].append(each["get"])
        self._fills: dict[str, list[tuple[list[str], Any]]] = defaultdict(list)
        for row in _rows(folder / "fills.tsv"):
            is_common = int(row["seen"]) >= _MIN_SHARE * (int(row["seen"]) + int(row["absent"]))
            if is_common and row["spec"] != "read_only" and int(row["recordings"]) >= _MIN_RECORDINGS:
                self._add(row, row["value"])
        for row in _rows(folder / "rewrites.tsv"):
            # An empty value that comes back as another one is filled too.
            if row["example_sent"] in ('""', "0", "[]", "{}"):
                self._add(row, row["example_returned"])

    def fill(self, resource: dict[str, Any]) -> None:
        """Give a resource each recorded value that it lacks."""
        for steps, value in self._fills[resource["type"].lower()]:
            _fill(resource, steps, value)
            self._filled.add(resource["id"].lower())

    def has_filled(self, resource_id: str) -> bool:
        """Whether `fill` had any recorded value for a resource."""
        return resource_id.lower() in self._filled

    def _add(self, row: dict[str, str], text: str) -> None:
        kind, steps = row["type"].lower(), row["path"].split(".")
        try:
            examples = [json.loads(text)]
        except ValueError:  # The value varies, so any recorded one stands for it.
            examples = [value for answer in self._answers[kind] for value in _at(answer, steps)]
        usable = [each for each in examples if not _OF_A_TEST.search(json.dumps(each))]
        if usable and not _NOT_TAKEN.search(row["path"]):
            self._fills[kind].append((steps, usable[0]))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _at(document: Any, steps: list[str]) -> Iterator[Any]:
    if not steps:
        yield document
    elif isinstance(document, dict) and (inner := document.get(steps[0].removesuffix("[]"))) is not None:
        for each in inner if steps[0].endswith("[]") else [inner]:
            yield from _at(each, steps[1:])


def _fill(document: Any, steps: list[str], value: Any) -> None:
    name, rest = steps[0].removesuffix("[]"), steps[1:]
    if not isinstance(document, dict):
        return
    if steps[0].endswith("[]"):
        for item in (document.get(name) or ()) if rest else ():
            _fill(item, rest, value)
    elif rest:
        inner = document.get(name) or {}
        _fill(inner, rest, value)
        if inner:
            document[name] = inner
    elif document.get(name) in (None, ""):
        document[name] = json.loads(json.dumps(value))
