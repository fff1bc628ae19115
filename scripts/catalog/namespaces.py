"""Derives the sets of namespaces that the provider registers, and rewrites registration.toml."""

import json
import re
import textwrap
import tomllib
from pathlib import Path

from scripts.catalog.go import Package, package

_MODES = ("core", "extended", "all", "legacy")


def namespace_sets(checkout: Path) -> dict[str, set[str]]:
    source = package(checkout, "internal/resourceproviders")
    return {mode: _set_of(source, mode.title()) for mode in _MODES}


def rewritten(text: str, sets: dict[str, set[str]], release: str) -> str:
    """The file with these sets, and with a step of history for each that has changed."""
    stored = tomllib.loads(text)["sets"]
    for mode, names in sets.items():
        if names == set(stored[mode]):
            continue
        listed = textwrap.fill(f"{_items(names)},", 110, initial_indent="  ", subsequent_indent="  ")
        text = re.sub(rf"(?ms)^{mode} = \[.*?\]$", f"{mode} = [\n{listed}\n]", text)
        text += f'\n[[history]]\nversion = "{release}"\nset = "{mode}"\n'
        for key, changed in (("added", names - set(stored[mode])), ("removed", set(stored[mode]) - names)):
            text += f"{key} = [{_items(changed)}]\n" if changed else ""
    return text


def _set_of(source: Package, name: str) -> set[str]:
    if (function := source.function(name)) is None:
        raise LookupError(f"{source.folder} has no function {name}")
    extended = (_set_of(source, each) for each in re.findall(r"(\w+)\(\)\.Merge\(", function.body))
    return set(re.findall(r'"([\w.]+)": +\{\}', function.body)).union(*extended)


def _items(names: set[str]) -> str:
    return ", ".join(map(json.dumps, sorted(names, key=str.lower)))
