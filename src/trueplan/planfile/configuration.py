"""The `configuration` section of a plan: what each block refers to, and which provider serves it."""

import re
from collections.abc import Iterator
from typing import Any

from trueplan.model.change import block_of
from trueplan.model.deferred import References
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import UNKNOWN, Path, Values
from trueplan.planfile.document import (
    Configuration,
    Declaration,
    DeclaredModule,
    DeclaredProvider,
    DeclaredResource,
    ModuleCall,
    decode,
    is_set,
)

_LAST_MODULE = re.compile(r"module\.[^.]+\.\Z")


class Declarations:
    """Resources, module calls, inputs and outputs by address. A module's `prefix` is `module.a.module.b.`."""

    def __init__(self, configuration: Configuration) -> None:
        self._resources: dict[str, tuple[str, DeclaredResource]] = {}
        self._calls: dict[str, ModuleCall] = {}
        self._outputs: dict[str, tuple[str, Declaration]] = {}
        self._members: dict[str, list[str]] = {}
        self._inputs: dict[str, Any] = {}
        self._reached: dict[str, References] = {}
        self._providers = configuration.provider_config or {}
        self._keys: dict[tuple[str, str], str] = {}
        self._index("", configuration.root_module or DeclaredModule())

    def _index(self, prefix: str, module: DeclaredModule) -> None:
        members = self._members[prefix] = []
        for resource in module.resources or ():
            self._resources[prefix + resource.address] = prefix, resource
            members.append(prefix + resource.address)
        for name, output in (module.outputs or {}).items():
            self._outputs[f"{prefix}output.{name}"] = prefix, output
        for name, call in (module.module_calls or {}).items():
            inner = f"{prefix}module.{name}."
            self._calls[inner] = call
            self._index(inner, call.module or DeclaredModule())
            members += self._members[inner]

    def references(self, block: str) -> frozenset[str]:
        """The resources that a block refers to, through module inputs and outputs. Plans omit `locals`."""
        return self._reach(block)[0]

    def refers(self, block: str, other: str) -> bool | None:
        """Whether references lead from one block to another, at any distance. None if a local value may."""
        seen, pending, is_whole = {block}, [block], True
        while pending:
            found, complete = self._reach(pending.pop())
            if other in found:
                return True
            is_whole &= complete
            pending += found - seen
            seen |= found
        return False if is_whole else None

    def references_at(self, block: str, path: Path) -> References:
        """What the argument at a path refers to. `count`, `depends_on` and other arguments do not count."""
        prefix, resource = self._resources.get(block, ("", DeclaredResource()))
        if not (expressions := _expressions_at(decode(resource.expressions), path)):
            return References()
        return self._targets({(prefix, each) for each in _through_each(expressions, resource)})

    def _reach(self, block: str) -> References:
        if block not in self._reached:
            self._reached[block] = self._walk(block) if block in self._resources else References()
        return self._reached[block]

    def _walk(self, block: str) -> References:
        prefix, resource = self._resources[block]
        pending = set(_uses(prefix, resource))
        while prefix:
            # A module call's `count`, `for_each` and `depends_on` hold for everything in it.
            call, prefix = self._calls[prefix], _outer(prefix)
            pending.update(_uses(prefix, call, arguments=False))
        return self._targets(pending)

    def _targets(self, pending: set[tuple[str, str]]) -> References:
        """Where references lead. Each comes with the prefix of the module in which it is written."""
        found: set[str] = set()
        seen = set(pending)
        while pending:
            prefix, reference = pending.pop()
            if prefix + reference in self._resources:
                found.add(prefix + reference)
            else:
                further = set(self._follow(prefix, reference)) - seen
                seen |= further
                pending |= further
        return References(frozenset(found), not any(reference.startswith("local.") for _, reference in seen))

    def _follow(self, prefix: str, reference: str) -> Iterator[tuple[str, str]]:
        kind, name, output, *_ = *reference.split("."), "", ""
        if kind == "var" and prefix in self._calls:
            if prefix not in self._inputs:
                self._inputs[prefix] = _object(decode(self._calls[prefix].expressions))
            passed = _through_each(self._inputs[prefix].get(name), self._calls[prefix])
            yield from ((_outer(prefix), each) for each in passed)
        elif kind == "module":
            inner = f"{prefix}module.{name}."
            if not output:
                yield from (("", member) for member in self._members.get(inner, ()))
            elif declared := self._outputs.get(f"{inner}output.{output}"):
                yield from _uses(*declared)

    def azurerm_providers(self) -> dict[str, ProviderConfig]:
        return {
            key: ProviderConfig(_provider_values(provider))
            for key, provider in self._providers.items()
            if _kind(provider) == "azurerm" and (is_set(provider.expressions) or not provider.module_address)
        }

    def provider_key(self, block: str, resource_type: str) -> str:
        prefix, resource = self._resources.get(block, ("", None))
        written = resource.provider_config_key if resource else ""
        question = prefix, written or f"?:{resource_type.partition('_')[0]}"
        if question not in self._keys:
            self._keys[question] = self._resolve(*question, declared=bool(written))
        return self._keys[question]

    def _resolve(self, prefix: str, written: str, *, declared: bool) -> str:
        """Before Terraform 1.2 a key names the module's own provider, and what was passed in does not show.

        Nor does a plan say which provider serves a resource that has left the configuration.
        Both are certain only if there is a single candidate.
        """
        blocks = {key: each for key, each in self._providers.items() if is_set(each.expressions)}
        module, _, local = written.rpartition(":")
        if not module or written in blocks:
            return written
        own = f"{prefix.removesuffix('.')}:{local}"
        if own in blocks:
            return own
        kind = _kind(self._providers[own]) if own in self._providers else local.partition(".")[0]
        candidates = [
            key
            for key, each in blocks.items()
            if _kind(each) == kind
            and (not declared or not each.module_address or prefix.startswith(f"{each.module_address}."))
        ]
        if len(candidates) == 1:
            return candidates[0]
        return own if declared else ""


def _outer(prefix: str) -> str:
    return _LAST_MODULE.sub("", prefix)


def _uses(prefix: str, declaration: Declaration, *, arguments: bool = True) -> Iterator[tuple[str, str]]:
    parts = [declaration.count_expression, declaration.for_each_expression, declaration.expression]
    if arguments:
        parts.append(declaration.expressions)
    for part in filter(is_set, parts):
        yield from ((prefix, each) for each in _references(decode(part)))
    yield from ((prefix, block_of(each)) for each in declaration.depends_on or ())


def _expressions_at(expressions: Any, path: Path) -> list[Any]:
    """Blocks may be a set, so an index stands for any of them. A `dynamic` block has no expressions."""
    if isinstance(expressions, list):
        return [found for block in expressions for found in _expressions_at(block, path[1:])]
    if not isinstance(expressions, dict):
        return []
    if not path or path[0] not in expressions:
        return [expressions] if not path or expressions.keys() & {"references", "constant_value"} else []
    return _expressions_at(expressions[path[0]], path[1:])


def _through_each(expression: Any, declaration: Declaration) -> Iterator[str]:
    """The references of an argument, with those of its block's `for_each` if it uses `each.value`."""
    own = list(_references(expression))
    yield from own
    if any(each.startswith("each.value") for each in own):
        yield from _references(decode(declaration.for_each_expression))


def _references(expression: Any) -> Iterator[str]:
    """Every reference in an expression or a block of them, without instance keys."""
    if isinstance(expression, list):
        for item in expression:
            yield from _references(item)
    elif isinstance(expression, dict):
        listed = expression.get("references")
        if isinstance(listed, list) and all(isinstance(each, str) for each in listed):
            names = set(map(block_of, listed))
            # A use of `module.a.out` also lists `module.a`, which alone would mean the whole module.
            outputs = (each for each in names if each.startswith("module.") and each.count(".") == 2)
            yield from names - {each.rpartition(".")[0] for each in outputs}
        elif "constant_value" not in expression:
            yield from _references(list(expression.values()))


def _kind(provider: DeclaredProvider) -> str:
    return provider.full_name.rpartition("/")[2] or provider.name


def _provider_values(provider: DeclaredProvider) -> Values | None:
    if not is_set(provider.expressions):
        return None
    # The provider demands a `features` block, so a missing one is `dynamic`, and those do not show.
    return {"features": UNKNOWN} | _constants(decode(provider.expressions))


def _constants(block: Any) -> Values:
    return {name: _constant(expression) for name, expression in _object(block).items()}


def _constant(expression: Any) -> Any:
    if isinstance(expression, list):
        return [_constants(block) for block in expression]
    # A plan shows `var.x` and `!var.x` alike, so not even a lone variable can be resolved.
    known = _object(expression)
    return UNKNOWN if known.get("references") else known.get("constant_value", UNKNOWN)


def _object(value: Any) -> Values:
    return value if isinstance(value, dict) else {}
