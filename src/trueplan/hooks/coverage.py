"""Markdown for a rule's section of docs/coverage.md."""

from collections.abc import Iterable

# The last two columns of a table of facts.
HOW_KNOWN = ("Versions", "Evidence")


def table(header: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> str:
    def line(cells: tuple[object, ...]) -> str:
        return "| " + " | ".join(" ".join(str(cell).replace("|", r"\|").split()) for cell in cells) + " |"

    return "\n".join((line(header), "|---" * len(header) + "|", *dict.fromkeys(map(line, rows))))


def code(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names)
