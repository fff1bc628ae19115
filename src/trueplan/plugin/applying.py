"""Corrects ApplyResourceChange."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from trueplan.azure.ids import fold
from trueplan.azure.spelling import with_keywords_of
from trueplan.errors import UserError
from trueplan.family.fate import Deletions
from trueplan.model.change import Action, Change
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import Values, dotted, get, leaves, put
from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Journal
from trueplan.plugin.keeping import keep_in
from trueplan.plugin.private import read_kept, read_record, with_record
from trueplan.plugin.stage import Stage
from trueplan.rules.failure import blaming
from trueplan.rules.id_spelling import IdSpelling
from trueplan.rules.needless_delete import NeedlessDelete
from trueplan.rules.provenance import disowned, learned, may_learn_from_read
from trueplan.rules.scene import Scene
from trueplan.rules.server_filled import ServerFilled

Send = Callable[[bytes], bytes]
# Another spelling for a string, by top-level attribute and that string.
Swaps = dict[tuple[object, object], str]


class Applier:
    def __init__(self, stage: Stage, journal: Journal, deletions: Deletions) -> None:
        self._stage = stage
        self._journal = journal
        self._deletions = deletions
        self._learns = stage.settings.corrects(ServerFilled.name)

    def apply(self, provider: ProviderConfig, send: Send, data: bytes, read: Send | None = None) -> bytes:
        """`read` calls ReadResource. Without it, less is learned about the values that Azure fills."""
        request = messages.parse("ChangeRequest", data)
        change = change_of(request)
        if change.action is Action.DELETE:
            # Once it is gone, a create of the same name is no replacement.
            self._journal.served_by(provider).remove(change)
            self._deletions.discard(change)
            return send(data)
        original = messages.parse("ChangeRequest", data)
        record: Values = {}
        swaps: Swaps = {}
        if change.action is Action.UPDATE:
            record = read_record(request.private)
            try:
                swaps = self._prepare(request, change, record)
            except UserError as error:
                return refusal(original, error)
        answer = send(data if request == original else messages.dump(request))
        response = messages.parse("ApplyResponse", answer)
        if codec.decode(response.state) is None:
            return answer
        with after_write(NeedlessDelete.name, response):
            _unhide(request, response, change)
        with after_write(IdSpelling.name, response):
            _swap_back(response, change, swaps)
        with after_write(ServerFilled.name, response):
            record = self._next_record(request, response, change, record, read)
            if (private := with_record(response.private, record)) != response.private:
                response.private = private
        return answer if response == messages.parse("ApplyResponse", answer) else messages.dump(response)

    def _prepare(self, request: Any, change: Change, record: Values) -> Swaps:
        """Edit an update's request. Returns the spellings that the provider sees in place of stored ones."""
        scene, attributes = Scene(self._stage.settings, record=record), read_kept(request.private)
        kept = keep_in(
            request.config, change, scene, change.after, lambda edit: dotted(edit.path) in attributes
        )
        if self._stage.settings.corrects(NeedlessDelete.name):
            with blaming(NeedlessDelete.name):
                if (prior := NeedlessDelete().prior_for_update(change, self._stage.version)) is not None:
                    codec.encode(request.prior, prior)
        # An update may parse an ID strictly, and only the configured one has passed that test. So the old
        # state and the new one both get its keywords, and the provider still sees no change.
        with blaming(IdSpelling.name):
            swaps: Swaps = {
                (edit.path[0], edit.value): accepted
                for rule, edit in kept
                if rule.name == IdSpelling.name
                and (accepted := with_keywords_of(edit.value, get(change.config, edit.path))) != edit.value
            }
            for value in (request.prior, request.target, request.config) if swaps else ():
                codec.encode(value, _swapped(codec.decode(value) or {}, swaps))
        return swaps

    def _next_record(
        self, request: Any, response: Any, change: Change, record: Values, read: Send | None
    ) -> Values:
        # A record that missed an update could hide an edit later. The framework has no room for one.
        if not self._learns or not response.legacy:
            return {}
        if messages.error_text(response):
            return disowned(change, record)
        result = codec.decode(response.state) or {}
        if change.action is Action.CREATE and may_learn_from_read(result):
            result = _current(read, request, response.state) or result
        return learned(change, record, result)


def _current(read: Send | None, request: Any, state: Any) -> Values | None:
    """An object as Azure has it now, or None if that cannot be found out. A write never depends on it."""
    if read is None:
        return None
    lookup = messages.new("ReadRequest", type_name=request.type_name, state=state, private=request.private)
    try:
        response = messages.parse("ReadResponse", read(messages.dump(lookup)))
    except Exception:
        return None
    return None if messages.error_text(response) else codec.decode(response.state)


def _unhide(request: Any, response: Any, change: Change) -> None:
    """A failed update can hand back the old state as it was shown, without what we hid from it."""
    if not change.before or not messages.error_text(response):
        return
    shown, result = codec.decode(request.prior) or {}, codec.decode(response.state) or {}
    if hidden := {name: old for name, old in change.before.items() if old != shown[name] == result.get(name)}:
        codec.encode(response.state, result | hidden)


def _swap_back(response: Any, change: Change, swaps: Swaps) -> None:
    """What refers to this resource was planned with the stored spellings."""
    if not swaps:
        return
    back: Swaps = {(name, shown): str(stored) for (name, stored), shown in swaps.items()}
    result = _swapped(codec.decode(response.state) or {}, back)
    if fold(str(result.get("id"))) == fold(change.id):
        result["id"] = change.id
    codec.encode(response.state, result)


def _swapped(values: Values, swaps: Swaps) -> Values:
    for path, leaf in leaves(values):
        if (path[0], leaf) in swaps:
            values = put(values, path, swaps[path[0], leaf])
    return values


def change_of(request: Any) -> Change:
    before, after = codec.decode(request.prior), codec.decode(request.target)
    action = Action.DELETE if after is None else Action.CREATE if before is None else Action.UPDATE
    return Change(request.type_name, action, before, after, config=codec.decode(request.config))


@contextmanager
def after_write(rule: str, response: Any) -> Iterator[None]:
    """Azure has been written to, and the state must say so: a rule's failure becomes a warning."""
    original = messages.dump(response)
    try:
        with blaming(rule):
            yield
    except UserError as error:
        response.ParseFromString(original)
        response.diagnostics.add(severity=messages.WARNING, summary=error.cause, detail=error.remedy)


def refusal(request: Any, error: UserError) -> bytes:
    """An error that leaves the resource as it was."""
    response = messages.new("ApplyResponse", state=request.prior, private=request.private, legacy=True)
    response.diagnostics.add(severity=messages.ERROR, summary=error.cause, detail=error.remedy)
    return messages.dump(response)
