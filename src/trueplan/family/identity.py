"""Whether planned values name an object that is already stored."""

from collections.abc import Iterator

from trueplan.azure.ids import ResourceId, fold, parse
from trueplan.azure.spelling import meaning
from trueplan.catalog.spelling import is_case_sensitive
from trueplan.model.values import Values, is_unknown


def names_same_object(stored: Values, planned: Values) -> bool | None:
    """Whether creating `planned` makes the object that `stored` describes. None if that is not yet known.

    The provider's subscription is not part of the values, so both must be of one provider configuration.
    """
    resource = parse(stored.get("id"))
    if resource is None:
        return _same_endpoint_object(stored, planned)
    unnamed = {index for index, pair in enumerate(resource.pairs) if _needs_naming(*pair)}
    known = True
    for attribute, indexes, exact in _naming_attributes(stored, resource):
        value = planned.get(attribute)
        if is_unknown(value):
            # The provider also computes some of these, such as a parent's name beside its ID.
            known = False
        elif value is not None:
            if not _same(stored[attribute], value, exact=exact):
                return False
            unnamed -= indexes
    if not unnamed:
        return True
    return False if known else None


def keeps_naming(stored: Values, planned: Values, parent_id: str) -> bool:
    """Whether every attribute by which a resource names its parent is known to stay as it is."""
    parent = parse(parent_id)
    links = [attribute for attribute, _, _ in _naming_attributes(stored, parent)] if parent else []
    if not links:
        links = [attribute for attribute in _links(stored) if attribute != "name"]
    return all(_same(stored[each], planned.get(each)) for each in links if planned.get(each) is not None)


def _naming_attributes(stored: Values, resource: ResourceId) -> Iterator[tuple[str, set[int], bool]]:
    """Each attribute that spells part of an ID: which pairs, and whether its case matters."""
    own = meaning(str(resource)) or ""
    exact = {name for azure_type, name in resource.typed_names() if is_case_sensitive(azure_type)}
    for attribute in _links(stored):
        value = stored[attribute]
        if (other := parse(value)) is not None:
            theirs = meaning(value) or ""
            if f"{own}/".startswith(f"{theirs}/"):
                yield attribute, set(range(len(other.pairs))), False
            elif theirs.startswith(f"{own}/") and stored["id"].lower().startswith(other.key):
                yield attribute, set(range(len(resource.pairs))), False
        elif indexes := {
            index
            for index, (_, name) in enumerate(resource.pairs)
            if index and fold(value) in fold(name).split(";rev=")
        }:
            yield attribute, indexes, value in exact


def _links(stored: Values) -> Iterator[str]:
    for attribute, value in stored.items():
        named = attribute.endswith(("name", "_id", "scope")) or attribute in ("revision", "system_topic")
        if named and attribute != "display_name" and value and isinstance(value, str):
            yield attribute


def _needs_naming(kind: str, name: str) -> bool:
    return fold(kind) not in ("subscriptions", "providers") and fold(name) != "default"


def _same_endpoint_object(stored: Values, planned: Values) -> bool | None:
    named = [each for each in _links(stored) if planned.get(each) is not None]
    known = [each for each in named if not is_unknown(planned[each])]
    if not all(_same(stored[each], planned[each], exact=True) for each in known):
        return False
    return True if "name" in known and len(known) > 1 else None


def _same(stored: str, planned: object, *, exact: bool = False) -> bool:
    if not isinstance(planned, str):
        return False
    if (resource := meaning(stored)) is not None:
        return resource == meaning(planned)
    return stored == planned if exact else fold(stored) == fold(planned)
