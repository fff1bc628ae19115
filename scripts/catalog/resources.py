"""Finds each resource type's create, update and delete functions in a checkout of the provider."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scripts.catalog.go import Function, Package, package

_REGISTERED = re.compile(r'"(azurerm_\w+)"(?::|\] =) +(\w+)\(\)')
_CALL = re.compile(r"(?<![\w.])(?:(\w+)(\.\w+)?\.)?(\w+)\(")


@dataclass(frozen=True)
class Resource:
    name: str
    create: Function | None
    update: Function | None
    delete: Function | None


def resources(checkout: Path) -> dict[str, Resource]:
    folders = sorted((checkout / "internal/services").glob("*/"))
    services = [package(checkout, each.relative_to(checkout)) for each in folders]
    return {each.name: each for service in services for each in (*_untyped(service), *_typed(service))}


def callees(function: Function, code: str) -> Iterator[Function]:
    """The functions of its own package that a piece of a function's code calls."""
    own = function.file.package
    for owner, member, name in _CALL.findall(code):
        if not owner:
            found = own.function(name)
        elif function.file.imported(owner) or "client" in f"{owner}{member}".lower():
            found = None
        elif member:
            # As in `r.base.createFunc()`: the struct's field says whose method it is.
            base = re.search(rf"^\t{member[1:]} +(\w+)$", function.file.text, re.MULTILINE)
            found = own.function(name, base[1]) if base else None
        else:
            found = own.function(name, function.receiver) if function.receiver and len(owner) <= 2 else None
        if found and found is not function:
            yield found


def _untyped(service: Package) -> Iterator[Resource]:
    for registry in service.functions.get("SupportedResources", ()):
        for name, builder in _REGISTERED.findall(registry.body):
            body = found.body if (found := service.function(builder)) else ""
            steps = (
                re.search(rf"\b{step}(?:Context)?(?::| =) +(\w+)", body)
                for step in ("Create", "Update", "Delete")
            )
            yield Resource(name, *(service.function(step[1]) if step else None for step in steps))


def _typed(service: Package) -> Iterator[Resource]:
    registries = (*service.functions.get("Resources", ()), *service.functions.get("FrameworkResources", ()))
    registered = set(re.findall(r"\w+", " ".join(each.body for each in registries)))
    for method in service.functions.get("ResourceType", ()):
        returned = re.search(r'return (?:"(\w+)"|(\w+))', method.body)
        if returned and method.receiver in registered:
            steps = (service.function(step, method.receiver) for step in ("Create", "Update", "Delete"))
            yield Resource(returned[1] or service.constants[returned[2]], *steps)
