"""Writes docs/coverage.md, which lists what each rule covers: python -m scripts.catalog.coverage"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from trueplan import toolchain
from trueplan.catalog import hidden_operations
from trueplan.catalog.family import families
from trueplan.catalog.filled import known_fills
from trueplan.catalog.needless import needless_entries
from trueplan.catalog.registration import MODES, history, namespaces_for
from trueplan.catalog.releases import releases
from trueplan.catalog.requests import Sends, requests_of
from trueplan.catalog.spelling import Attributes, spelling
from trueplan.catalog.types import resource_types
from trueplan.model.provider import Version
from trueplan.settings import RULE_NAMES

PAGE = Path(__file__).parents[2] / "docs/coverage.md"

_KNOWN = ("Versions", "Evidence")
_INTRODUCTION = """# Coverage

What each rule knows about the resource types of azurerm.
Most rules work from IDs and values, and so apply to every type. The tables list the facts that they add.
This page is generated from [the catalog](catalog.md): `python -m scripts.catalog.coverage`.

| Evidence | Meaning |
|---|---|
| reproduced | A test shows it with the real provider against the sandbox, not against live Azure |
| source | Read in the provider's source or docs, or in a public bug report |
| recorded | Seen in Azure's answers to the public tests of Microsoft's CLI and Service Operator |
| documented | Stated in Microsoft's documentation |
| reported | Quoted in a public bug report, or in a comment in the provider's source |
| unverified | Model-labelled from general knowledge of Azure |"""


def page() -> str:
    sections = (part for name in RULE_NAMES for part in (f"## [{name}](rules/{name}.md)", *_SECTIONS[name]()))
    return "\n\n".join((_INTRODUCTION, "## Provider versions", *_versions(), *sections)) + "\n"


def write_page() -> None:
    PAGE.write_text(page(), encoding="utf-8")


def _versions() -> Iterator[str]:
    yield "azurerm 3.x, 4.x and 5.x are supported. These releases were examined:"
    yield _table(
        ("Release", "How it is known"),
        (
            (name, "Its source was read, and tests run it against the sandbox")
            if name in toolchain.AZURERM_VERSIONS
            else (name, "Its source was read. No test runs it")
            for name in map(_name, releases().read)
        ),
    )
    yield (
        "Any other version gets the facts of the examined releases around it, and a type that none of\n"
        "them has is judged by its ID alone. The facts that are not derived by script, such as hidden\n"
        f"operations, were last held against {_name(releases().tested)}. Counts are of the "
        f"{len(resource_types()):,} types of 4.74.0 and later."
    )


def _name(release: Version) -> str:
    return ".".join(map(str, release))


def _lost_child() -> Iterator[str]:
    yield "Every type, by where its ID lies. A type that is not in the catalog is judged by its ID alone."
    kinds = Counter(each.kind for each in resource_types().values())
    yield _table(("Kind of ID", "Types"), ((_code(kind), count) for kind, count in kinds.most_common()))
    yield "These are never replaced along with a parent:"
    exempt = families().survivor
    yield _table(("Type", "Why", *_KNOWN), ((_code(e.type), e.why, e.versions, e.evidence) for e in exempt))
    yield "These are deleted softly, and keep their name until they are purged or recovered:"
    yield _table(
        ("Type", "Purged under `features`", "Recovered with its children", *_KNOWN),
        (
            (
                _code(e.type),
                _code(e.purge),
                "Yes" if e.recover and e.restores_content else "",
                e.versions,
                e.evidence,
            )
            for e in families().soft_delete
        ),
    )


def _needless_delete() -> Iterator[str]:
    yield _table(
        ("Type", "Block", "Still deleted for", *_KNOWN),
        (
            (
                _code(entry.type),
                _code(entry.block),
                _code(*entry.immutable),
                "; ".join(f">= {first}, < {end}".removeprefix(">= 0.0.0, ") for first, end in entry.versions),
                entry.evidence,
            )
            for entry in needless_entries()
        ),
    )


def _id_spelling() -> Iterator[str]:
    yield "Every attribute named like an ID, a scope or a resource group, at any depth, and also these:"
    yield _attributes(spelling().id_attributes)
    yield "These are named like IDs, but compared exactly:"
    yield _attributes(spelling().exact_attributes)
    yield "Inside an ID, these names keep their case:"
    yield _table(
        ("Azure type", "Why", *_KNOWN),
        (
            (f"Below {_code(e.below)}" if e.below else _code(e.type), e.why, e.versions, e.evidence)
            for e in spelling().case_sensitive
        ),
    )


def _attributes(listed: Attributes) -> str:
    rows = ((_code(name), _code(*each), listed.versions, listed.evidence) for name, each in listed.of.items())
    return _table(("Type", "Attributes", *_KNOWN), rows)


def _server_filled() -> Iterator[str]:
    yield "Any attribute, once trueplan has seen Azure fill it or `keep` lists it. These need neither:"
    yield _table(
        ("Type", "Attribute", "Why", *_KNOWN),
        ((_code(e.type), _code(e.attribute), e.why, e.versions, e.evidence) for e in known_fills()),
    )


def _registration_clash() -> Iterator[str]:
    latest = releases().read[-1]
    yield (
        "Any namespace. The wrapper asks the provider which are automatic; `check` and `unclash` use these\n"
        f"sets, read from its source. The first table is for {_name(latest)}, and the second leads back."
    )
    sets = {mode: sorted(namespaces_for(mode, latest), key=str.lower) for mode in MODES}
    yield _table(
        ("Mode", "Namespaces"), ((_code(mode), ", ".join(names)) for mode, names in sets.items() if names)
    )
    yield _table(
        ("Version", "Mode", "Added", "Removed"),
        ((e.version, _code(e.set), ", ".join(e.added), ", ".join(e.removed)) for e in history()),
    )


def _hidden_operation() -> Iterator[str]:
    yield "`*` is any attribute. An `expected` operation gets no warning, but counts for `lock-conflict`."
    yield _table(
        ("Type", "Kind", "Set off by", "What happens", *_KNOWN),
        (
            (_code(row.type), row.kind, _code(*row.triggers), row.happens, row.versions, row.evidence)
            for row in hidden_operations.coverage()
        ),
    )


def _lock_conflict() -> Iterator[str]:
    yield (
        "The number of types by what the provider sends for each operation, read from its source.\n"
        "Only a request that is certain can be an error."
    )
    meanings = {
        Sends.DELETE: "A DELETE",
        Sends.MAYBE_DELETE: "A DELETE in some cases",
        Sends.WRITE: "A PUT, PATCH or POST",
        Sends.MAYBE_WRITE: "One of those in some cases",
        Sends.KEYS: "A listing of storage keys, then the data plane",
        Sends.NOTHING: "Nothing that a lock is known to refuse",
    }
    requests = [
        requests_of(name, each.last or releases().read[-1]) for name, each in resource_types().items()
    ]
    counts = [
        Counter(column) for column in zip(*((e.create, e.update, e.destroy) for e in requests), strict=True)
    ]
    rows = ((meanings[sends], *(count[sends] for count in counts)) for sends in Sends)
    yield _table(("Sends", "Create", "Update", "Destroy"), rows)


def _blocked_delete() -> Iterator[str]:
    group = families().group
    yield f"A resource group with content, under {_code(group.guard)}. These do not count as content:"
    yield f"{_code(*group.attachments)}. {group.evidence}"
    yield "Other deletes that are refused:"
    yield _table(
        ("Parent", "Held up by", "Read from Azure", "Why", *_KNOWN),
        (
            *(
                (
                    _code(*e.parents),
                    _code(*e.children, *e.users, *e.when),
                    _code(*([e.listing.path] if e.listing else e.references)),
                    e.why,
                    e.versions,
                    e.evidence,
                )
                for e in families().refusal
            ),
            *(
                (_code(e.type), _code(e.switch), "", e.why, e.versions, e.evidence)
                for e in families().protected
            ),
        ),
    )


def _unregistered_namespace() -> Iterator[str]:
    placed = sum("/providers/" in each.form for each in resource_types().values())
    yield f"The {placed:,} types whose form of ID names a namespace, held against the automatic sets above."


def _table(header: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> str:
    def line(cells: tuple[object, ...]) -> str:
        return "| " + " | ".join(" ".join(str(cell).replace("|", r"\|").split()) for cell in cells) + " |"

    return "\n".join((line(header), "|---" * len(header) + "|", *dict.fromkeys(map(line, rows))))


def _code(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names)


_SECTIONS: dict[str, Callable[[], Iterator[str]]] = {
    "lost-child": _lost_child,
    "needless-delete": _needless_delete,
    "id-spelling": _id_spelling,
    "server-filled": _server_filled,
    "registration-clash": _registration_clash,
    "hidden-operation": _hidden_operation,
    "lock-conflict": _lock_conflict,
    "blocked-delete": _blocked_delete,
    "unregistered-namespace": _unregistered_namespace,
}

if __name__ == "__main__":
    write_page()
