"""Applies the replacements that `lost-child` added: no delete is sent, and what exists is taken over."""

import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from trueplan.model.change import Action, Change
from trueplan.model.values import Values, differs, get
from trueplan.plugin import codec, messages
from trueplan.plugin.applying import change_of
from trueplan.plugin.journal import Correction, Journal
from trueplan.plugin.pool import Provider
from trueplan.rules.kin import takeover
from trueplan.rules.kin.progress import Progress
from trueplan.rules.lost_child import LostChild

Send = Callable[[bytes], bytes]

_LAST_READ_SECONDS = 15
_PARALLEL_READS = 10


class _NotTakenOverError(Exception):
    """The message completes "It was not taken over: ..."."""


class Skipper:
    def __init__(self, progress: Progress, journal: Journal) -> None:
        self._progress = progress
        self._journal = journal
        self._deletes: dict[tuple[str, str], tuple[Provider, Any]] = {}

    def apply(self, provider: Provider, send: Send, data: bytes) -> bytes:
        """`send` is ApplyResourceChange, with the other corrections."""
        request = messages.parse("ChangeRequest", data)
        change = change_of(request)
        if change.action is Action.DELETE and self._progress.skips(change):
            self._deletes[change.type, change.id] = provider, request
            gone = messages.new("ApplyResponse", legacy=True)
            codec.encode(gone.state, None)
            return messages.dump(gone)
        answer = send(data)
        response = messages.parse("ApplyResponse", answer)
        error = messages.error_text(response)
        if change.action is Action.DELETE and not error:
            self._progress.note_deleted(change)
        if change.action is not Action.CREATE:
            return answer
        existing = takeover.existing_id(error) if codec.is_null(response.state) else None
        if existing and self._progress.may_take_over(change.type, existing):
            try:
                response = self._take_over(provider, send, data, existing)
            except Exception as failure:
                why = failure if isinstance(failure, _NotTakenOverError) else type(failure).__name__
                summary = f"{LostChild.name}: the existing object was not taken over"
                response.diagnostics.add(severity=messages.ERROR, summary=summary, detail=str(why))
            answer = messages.dump(response)
        if created := codec.decode(response.state):
            self._progress.note_created(Change(change.type, Action.NO_OP, created, created))
        return answer

    def finish(self) -> None:
        """Once the engine has ended, find the children that Azure has made for a new parent."""
        with ThreadPoolExecutor(_PARALLEL_READS) as pool:
            pool.map(self._look_for, self._progress.in_doubt())

    def _look_for(self, child: Change) -> None:
        provider, delete = self._deletes[child.type, child.id]
        lookup = messages.new("ReadRequest", type_name=child.type, state=delete.prior)
        with contextlib.suppress(Exception):
            # An interrupt has stopped the provider, and then this starts another.
            provider = provider.pool.configure(provider.configure_request)
            provider.configured.result()
            answer = provider.client.call(messages.READ, messages.dump(lookup), seconds=_LAST_READ_SECONDS)
            response = messages.parse("ReadResponse", answer)
            if codec.decode(response.state) and not messages.error_text(response):
                self._progress.note_found(child)

    def _take_over(self, provider: Provider, send: Send, data: bytes, resource_id: str) -> Any:
        """Import, plan and update, as the engine does for an `import` block. Nothing is ever replaced."""
        request = messages.parse("ChangeRequest", data)
        create = change_of(request)
        found = _imported(provider, create.type, resource_id)
        existing = codec.decode(found.state) or {}
        plan, forcing = _planned(provider, data, existing)
        if forcing and (stored := self._progress.predecessor(create.type, resource_id)):
            existing = takeover.with_unreadable(existing, stored.before or {}, forcing)
            plan, forcing = _planned(provider, data, existing)
        if forcing:
            names = ", ".join(sorted({str(path[0]) for path in forcing}))
            raise _NotTakenOverError(f"It differs in {names}, which only a replacement can change.")
        response = messages.new("ApplyResponse", state=plan.state, private=request.private, legacy=True)
        if found.identity:
            response.identity = found.identity
        if codec.decode(plan.state) != existing:
            codec.encode(request.prior, existing)
            request.target.CopyFrom(plan.state)
            request.private = plan.private
            # After a failed create the engine would taint the object, and the next apply would delete it.
            response = _checked(messages.parse("ApplyResponse", send(messages.dump(request))))
        codec.encode(
            response.state, takeover.as_created(codec.decode(response.state) or {}, create.after or {})
        )
        self._journal.note(Correction(LostChild.name, create.type, resource_id, "took over what Azure had"))
        return response


def _imported(provider: Provider, resource_type: str, resource_id: str) -> Any:
    request = messages.new("ImportRequest", type_name=resource_type, id=resource_id)
    imported = _call(provider, messages.IMPORT, request, "ImportResponse").resources[0]
    lookup = messages.new(
        "ReadRequest", type_name=resource_type, state=imported.state, private=imported.private
    )
    found = _call(provider, messages.READ, lookup, "ReadResponse")
    if codec.is_null(found.state):
        raise _NotTakenOverError("It was gone when it was read. Apply again.")
    return found


def _planned(provider: Provider, create: bytes, existing: Values) -> tuple[Any, list[Any]]:
    """The plan from an existing object to what a create configures, and what forces a replacement."""
    asked = messages.parse("ChangeRequest", create)
    change = change_of(asked)
    request = messages.new("ChangeRequest", type_name=change.type, config=asked.config)
    codec.encode(request.prior, existing)
    codec.encode(request.target, takeover.proposal(existing, change.config or {}, change.after or {}))
    response = _call(provider, messages.PLAN, request, "PlanResponse")
    planned, paths = codec.decode(response.state), map(codec.decode_path, response.requires_replace)
    return response, [path for path in paths if differs(get(existing, path), get(planned, path))]


def _call(provider: Provider, method: str, request: Any, kind: str) -> Any:
    return _checked(messages.parse(kind, provider.client.call(method, messages.dump(request))))


def _checked(response: Any) -> Any:
    if error := messages.error_text(response):
        raise _NotTakenOverError(error)
    return response
