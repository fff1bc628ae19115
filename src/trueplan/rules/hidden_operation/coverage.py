"""What `hidden-operation` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog import hidden_operations
from trueplan.hooks.coverage import HOW_KNOWN, code, grouped, table

_EXPECTED = "expected"


def coverage_text() -> Iterator[str]:
    rows = hidden_operations.coverage()
    yield (
        "Any type that is [rehearsed](rehearsal.md). These, from "
        "[hidden_operations.toml](../src/trueplan/catalog/data/hidden_operations.toml), need no rehearsal.\n"
        "`*` is any attribute."
    )
    yield table(
        ("Types", "Kind", "Set off by", "What happens", *HOW_KNOWN),
        grouped(
            (code(row.type), row.kind, code(*row.triggers), row.happens, row.versions, row.evidence)
            for row in rows
            if row.kind != _EXPECTED
        ),
    )
    expected = dict.fromkeys(row.type for row in rows if row.kind == _EXPECTED)
    yield f"A DELETE that is plain from the diff gets no warning, but counts for locks, in {code(*expected)}."
