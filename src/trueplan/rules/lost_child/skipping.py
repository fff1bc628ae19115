"""The interceptor for the replacements that `lost-child` added: it skips deletes, takes over what exists."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from trueplan.hooks.calls import change_of
from trueplan.hooks.journal import Correction, PlanJournal
from trueplan.model.change import Action, Change
from trueplan.model.comparison import differs
from trueplan.model.values import Path, Values, get
from trueplan.protocol import codec, methods
from trueplan.protocol.interceptor import Call, Interceptor, Proceed
from trueplan.protocol.messages import (
    ERROR,
    ApplyRequest,
    ApplyResponse,
    ImportRequest,
    ImportResponse,
    PlanRequest,
    PlanResponse,
    ReadRequest,
    ReadResponse,
    Response,
    add_diagnostic,
    error_text,
    import_demand,
)
from trueplan.rules.lost_child import takeover
from trueplan.rules.lost_child.progress import Progress

if TYPE_CHECKING:
    from trueplan.protocol.pool import Provider

_R = TypeVar("_R", bound=Response)
_LAST_READ_SECONDS = 15
_PARALLEL_READS = 10


class _NotTakenOverError(Exception):
    """The message completes "It was not taken over: ..."."""


class Skipper(Interceptor):
    """Answers the skipped deletes itself, and tells `progress` about each delete and create."""

    methods = frozenset({methods.APPLY})

    def __init__(self, rule: str, progress: Progress, journal: PlanJournal) -> None:
        self._rule = rule
        self._progress = progress
        self._journal = journal
        self._deletes: dict[tuple[str, str], tuple[Provider, ApplyRequest]] = {}

    def takes_request(self, call: Call) -> bool:
        return True

    def intercept(self, call: Call, proceed: Proceed) -> bytes:
        request = ApplyRequest.FromString(call.request)
        change = change_of(request)
        if change.action is Action.DELETE and self._progress.skips(change):
            self._deletes[change.type, change.id] = call.provider, request
            return ApplyResponse(new_state=codec.encoded(None), legacy_type_system=True).SerializeToString()
        answer = proceed(call.request)
        response = ApplyResponse.FromString(answer)
        if change.action is Action.DELETE and not error_text(response):
            self._progress.note_deleted(change)
        if change.action is not Action.CREATE:
            return answer
        existing = import_demand(response) if codec.is_null(response.new_state) else None
        if existing and self._progress.may_take_over(change.type, existing):
            try:
                response = self._take_over(call, proceed, request, existing)
            except Exception as failure:
                why = failure if isinstance(failure, _NotTakenOverError) else type(failure).__name__
                add_diagnostic(
                    response, ERROR, f"{self._rule}: the existing object was not taken over", str(why)
                )
            answer = response.SerializeToString()
        if created := codec.decode(response.new_state):
            self._progress.note_created(Change(change.type, Action.NO_OP, created, created))
        return answer

    def finish(self) -> None:
        """Find the children that Azure has made for a new parent."""
        with ThreadPoolExecutor(_PARALLEL_READS) as pool:
            pool.map(self._look_for, self._progress.in_doubt())

    def _look_for(self, child: Change) -> None:
        provider, delete = self._deletes[child.type, child.id]
        lookup = ReadRequest(type_name=child.type, current_state=delete.prior_state).SerializeToString()
        with contextlib.suppress(Exception):
            # An interrupt has stopped the provider, and then this starts another.
            provider = provider.pool.configure(provider.configure_request)
            provider.configured.result()
            answer = provider.client.call(methods.READ, lookup, seconds=_LAST_READ_SECONDS)
            if codec.decode(_checked(ReadResponse.FromString(answer)).new_state):
                self._progress.note_found(child)

    def _take_over(
        self, call: Call, proceed: Proceed, request: ApplyRequest, resource_id: str
    ) -> ApplyResponse:
        """Import, plan and update, as the engine does for an `import` block. Nothing is ever replaced."""
        create = change_of(request)
        found = _imported(call, resource_id)
        existing = codec.decode(found.new_state) or {}
        plan, forcing = _planned(call, request, existing)
        if forcing and (stored := self._progress.predecessor(create.type, resource_id)):
            existing = takeover.with_unreadable(existing, stored.before or {}, forcing)
            plan, forcing = _planned(call, request, existing)
        if forcing:
            names = ", ".join(sorted({str(path[0]) for path in forcing}))
            raise _NotTakenOverError(f"It differs in {names}, which only a replacement can change.")
        response = ApplyResponse(
            new_state=plan.planned_state, private=request.planned_private, legacy_type_system=True
        )
        if found.new_identity:
            response.new_identity = found.new_identity
        if codec.decode(plan.planned_state) != existing:
            codec.encode(request.prior_state, existing)
            request.planned_state.msgpack = plan.planned_state.msgpack
            request.planned_private = plan.planned_private
            # After a failed create the engine would taint the object, and the next apply would delete it.
            response = _checked(ApplyResponse.FromString(proceed(request.SerializeToString())))
        result = takeover.as_created(codec.decode(response.new_state) or {}, create.after or {})
        codec.encode(response.new_state, result)
        self._journal.note(Correction(self._rule, create.type, resource_id, "took over what Azure had"))
        return response


def _imported(call: Call, resource_id: str) -> ReadResponse:
    request = ImportRequest(type_name=call.type_name, id=resource_id)
    response = _checked(ImportResponse.FromString(call.send(methods.IMPORT, request.SerializeToString())))
    imported = response.imported_resources[0]
    lookup = ReadRequest(type_name=call.type_name, current_state=imported.state, private=imported.private)
    found = _checked(ReadResponse.FromString(call.send(methods.READ, lookup.SerializeToString())))
    if codec.is_null(found.new_state):
        raise _NotTakenOverError("It was gone when it was read. Apply again.")
    return found


def _planned(call: Call, create: ApplyRequest, existing: Values) -> tuple[PlanResponse, list[Path]]:
    """The plan from an existing object to what a create configures, and what forces a replacement."""
    change = change_of(create)
    request = PlanRequest(
        type_name=change.type,
        prior_state=codec.encoded(existing),
        proposed_new_state=codec.encoded(
            takeover.proposal(existing, change.config or {}, change.after or {})
        ),
        config=create.config,
    )
    response = _checked(PlanResponse.FromString(call.send(methods.PLAN, request.SerializeToString())))
    planned, paths = codec.decode(response.planned_state), map(codec.decode_path, response.requires_replace)
    return response, [path for path in paths if differs(get(existing, path), get(planned, path))]


def _checked(response: _R) -> _R:
    if error := error_text(response):
        raise _NotTakenOverError(error)
    return response
