"""What the requests that a rehearsal saw mean for the change that sent them."""

from typing import Any

from trueplan.analysis.edited import edited_attributes
from trueplan.arm.ids import ResourceId, fold, id_parts, parse
from trueplan.model.api_call import ApiCall
from trueplan.model.change import Change
from trueplan.model.comparison import differs
from trueplan.model.context import Context
from trueplan.model.rehearsal import ProviderError, RehearsalStatus, RehearsedChange
from trueplan.model.values import Values, dotted, get, has_unknown, leaves

_NOT_REHEARSED = RehearsedChange(RehearsalStatus.NOT)


def rehearsed_of(change: Change, context: Context) -> RehearsedChange:
    return context.rehearsal.of(change) if context.rehearsal else _NOT_REHEARSED


def is_complete(rehearsed: RehearsedChange) -> bool:
    """Whether the apply sends no request but those that were seen."""
    return rehearsed.status is RehearsalStatus.REHEARSED


def error_text(error: ProviderError) -> str:
    """The provider's newer resources repeat the summary as the detail."""
    parts = (dotted(error.attribute), "" if error.summary in error.detail else error.summary, error.detail)
    return ": ".join(filter(None, parts))


def target_of(call: ApiCall) -> ResourceId | None:
    """The object in Resource Manager that a request is about. None for a data plane."""
    return None if call.host else parse(call.path) or parse(call.path.rpartition("/")[0])


def action_of(call: ApiCall) -> str:
    """The name of a POST's action, such as `powerOff`. Empty for any other request."""
    return call.path.rpartition("/")[2] if call.method == "POST" else ""


def own_ids(change: Change, rehearsed: RehearsedChange) -> list[ResourceId]:
    """The objects that a resource's ID names, before and after. An association has two."""
    texts = (change.id, str(get(rehearsed.state, ("id",)) or ""))
    return [found for text in texts for part in id_parts(text) if (found := parse(part))]


def short_path(resource: ResourceId) -> str:
    """An ID from its top-level resource on, as in `virtualNetworks/main/subnets/a`."""
    starts = (index + 1 for index, (kind, _) in enumerate(resource.pairs) if fold(kind) == "providers")
    return str(ResourceId(resource.pairs[next(starts, 1) :] or resource.pairs[-1:])).removeprefix("/")


def resolved_after(change: Change, rehearsed: RehearsedChange) -> Values:
    """The planned values, with what the rehearsal found for an unknown one wherever that can be believed.

    An ID follows from names, and a value that equals the stored one came from Azure. Others may be invented.
    """
    if rehearsed.planned is None or not has_unknown(change.after):
        return change.after or {}
    resolved: Values = _resolved(change.before, change.after, rehearsed.planned)
    return resolved


def may_be_no_change(change: Change, rehearsed: RehearsedChange) -> bool:
    """Whether only invented values made the provider update something. The real ones may be the old ones."""
    after = resolved_after(change, rehearsed)
    return has_unknown(after) and not edited_attributes(change.before or {}, after)


def _resolved(before: Any, after: Any, rehearsed: Any) -> Any:
    if not has_unknown(after):
        return after
    if isinstance(after, dict) and isinstance(rehearsed, dict):
        return {key: _resolved(get(before, (key,)), each, rehearsed.get(key)) for key, each in after.items()}
    if isinstance(after, list) and isinstance(rehearsed, list) and len(after) == len(rehearsed) == 1:
        return [_resolved(get(before, (0,)), after[0], rehearsed[0])]
    if not differs(before, rehearsed):
        return before
    known = {leaf for value in (before, after) for _, leaf in leaves(value)}
    new = [leaf for _, leaf in leaves(rehearsed) if leaf and leaf not in known]
    return rehearsed if new and all(map(parse, new)) else after
