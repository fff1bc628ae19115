"""What `hidden-operation` covers, for docs/coverage.md."""

from collections.abc import Iterator

from trueplan.catalog import hidden_operations
from trueplan.hooks.coverage import HOW_KNOWN, code, table


def coverage_text() -> Iterator[str]:
    yield "`*` is any attribute. An `expected` operation gets no warning, but counts for `lock-conflict`."
    yield table(
        ("Type", "Kind", "Set off by", "What happens", *HOW_KNOWN),
        (
            (code(row.type), row.kind, code(*row.triggers), row.happens, row.versions, row.evidence)
            for row in hidden_operations.coverage()
        ),
    )
