"""The warning about children outside the state, which Azure deletes with their parent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from trueplan.analysis.delete_effects import ChildIs, Deletion
from trueplan.analysis.outside_state import StoredObjects, content_read, is_readable, listed, unchecked_note
from trueplan.analysis.planned import verb
from trueplan.arm.ids import ResourceId, fold, parse
from trueplan.catalog.api_versions import Collection, api_versions, collections_in
from trueplan.catalog.family import built_in_names
from trueplan.model.change import Action, Change
from trueplan.model.context import Answer, Context, Read
from trueplan.model.finding import Finding, Severity
from trueplan.model.plan import Plan
from trueplan.model.values import Values, leaves

_NAMED = 25


def outside_findings(
    rule: str, plan: Plan, context: Context, deletions: Iterable[Deletion]
) -> Iterator[Finding]:
    if context.azure is None:
        return
    reads = {parent: dict(_reads(parent)) for parent in deletions if is_readable(parent.change)}
    # Outer parents first, in case there are more reads than may be made.
    parents = sorted(filter(reads.get, reads), key=lambda each: each.change.id.count("/"))
    if not parents:
        return
    answers = context.azure.read(read for parent in parents for read in reads[parent])
    stored = StoredObjects(plan)
    for parent in parents:
        if parent.is_group:
            content = stored.strangers_in(answers[content_read(parent)].objects)
            names = ["/".join(str(each).split("/")[6:]) for each, certain in content if certain]
        else:
            names = _children(parent.change, reads[parent], answers, stored)
        if names:
            yield Finding(
                rule,
                Severity.WARNING,
                parent.change.address,
                f"It is {verb(parent.change)}, and Azure deletes with it what this state does not manage: "
                f"{listed(sorted(names), _NAMED)}.",
                "Keep it, or tell their owners: this apply does not create them again.",
            )
    failed = ((parent, answers[read]) for parent in parents for read in reads[parent])
    yield from unchecked_note(rule, "Children outside the state were", failed)


def _reads(parent: Deletion) -> Iterator[tuple[Read, Collection | None]]:
    resource = parse(parent.change.id)
    if parent.is_group and parent.guarded is False:
        yield content_read(parent), None
    by_path: dict[str, list[Collection]] = defaultdict(list)
    for collection in collections_in(resource.type) if resource else ():
        by_path[fold(collection.path)].append(collection)
    for sharing in by_path.values():
        collection, version = sharing[0], api_versions(sharing[0].resource_type).list
        is_lost = all(_is_lost(parent, each) for each in sharing)
        if version and is_lost and ".*" not in built_in_names(collection.azure_type):
            path = f"{parent.change.id.rstrip('/')}/{collection.path}"
            yield Read(parent.provider, path, version, is_listing=True), collection


def _is_lost(parent: Deletion, collection: Collection) -> bool:
    return parent.effect_on(Change(collection.resource_type, Action.NO_OP, {}, {})).child is ChildIs.LOST


def _children(
    parent: Change,
    reads: Mapping[Read, Collection | None],
    answers: Mapping[Read, Answer],
    stored: StoredObjects,
) -> list[str]:
    """A parent may configure children inline. A replacement shows which; a delete shows all it has."""
    inline = _block_names(parent.after or parent.before)
    foreign, maybe_inline = [], []
    for read, collection in reads.items():
        members = list(_members(read, answers[read]))
        # Some blocks show every child, as `subnet` does and `default_node_pool` does not.
        shows_all = not parent.after and any(each in stored and fold(each.name) in inline for each in members)
        for child in members:
            if collection is None or child in stored or _is_built_in(collection, child.name):
                continue
            name = f"{collection.path}/{child.name}"
            if fold(child.name) not in inline or shows_all:
                foreign.append(name)
            elif not parent.after:
                maybe_inline.append(f"{name} (unless it was configured inline)")
    return foreign + maybe_inline if foreign else []


def _members(read: Read, answer: Answer) -> Iterator[ResourceId]:
    """Some services give a member's name with its parent's, and some give an ID that lies elsewhere."""
    names = (str(each.get("id") or each.get("name") or "").rstrip("/") for each in answer.objects)
    return filter(None, (parse(f"{read.path}/{name.rpartition('/')[2]}") for name in names))


def _is_built_in(collection: Collection, name: str) -> bool:
    patterns = built_in_names(collection.azure_type)
    return any(re.fullmatch(each, name, re.IGNORECASE) for each in patterns)


def _block_names(values: Values | None) -> set[str]:
    named = (value for path, value in leaves(values) if len(path) > 1 and path[-1] == "name")
    return {fold(each) for each in named if isinstance(each, str)}
