"""What `hidden-operation` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog.hidden_operations import Case, entries_by_type
from trueplan.hooks.coverage import HOW_KNOWN, code, grouped, table

_EXPECTED = "expected"


def coverage_text() -> Iterator[str]:
    rows = [(name, entry) for name, found in sorted(entries_by_type().items()) for entry in found.values()]
    yield (
        "Any type that is [rehearsed](rehearsal.md). These, from "
        "[hidden_operations.toml](../src/trueplan/catalog/data/hidden_operations.toml), need no rehearsal.\n"
        "`*` is any attribute."
    )
    yield table(
        ("Types", "Kind", "Set off by", "What happens", *HOW_KNOWN),
        grouped(
            (code(name), entry.kind, code(*case.triggers), entry.does, _versions(case), case.evidence)
            for name, entry in rows
            for case in entry.cases
            if entry.kind != _EXPECTED
        ),
    )
    expected = dict.fromkeys(name for name, entry in rows if entry.kind == _EXPECTED)
    yield f"A DELETE that is plain from the diff gets no warning, but counts for locks, in {code(*expected)}."


def _versions(case: Case) -> str:
    words = {"since": "from", "until": "before"}
    bounds = [f"{words[word]} {each[word]}" for each in case.when for word in words if word in each]
    return ", ".join(bounds) or "all"
