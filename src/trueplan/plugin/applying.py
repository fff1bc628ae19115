"""Corrects ApplyResourceChange."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from trueplan.errors import UserError
from trueplan.family.fate import Deletions
from trueplan.model.change import Action, Change
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import Values
from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Journal
from trueplan.plugin.keeping import agrees, keep_in
from trueplan.plugin.private import read_record, with_record
from trueplan.plugin.stage import Stage
from trueplan.rules.failure import blaming
from trueplan.rules.needless_delete import NeedlessDelete
from trueplan.rules.scene import Scene
from trueplan.rules.server_filled import ServerFilled


class Applier:
    def __init__(self, stage: Stage, journal: Journal, deletions: Deletions) -> None:
        self._stage = stage
        self._journal = journal
        self._deletions = deletions

    def apply(self, provider: ProviderConfig, send: Callable[[bytes], bytes], data: bytes) -> bytes:
        request = messages.parse("ChangeRequest", data)
        change = change_of(request)
        if change.action is Action.DELETE:
            # Once it is gone, a create of the same name is no replacement.
            self._journal.served_by(provider).remove(change)
            self._deletions.discard(change)
            return send(data)
        record = read_record(request.private) if change.before else {}
        try:
            edited = change.action is Action.UPDATE and self._prepare(request, change, record)
        except UserError as error:
            return refusal(messages.parse("ChangeRequest", data), error)
        answer = send(messages.dump(request) if edited else data)
        response = messages.parse("ApplyResponse", answer)
        with after_write(ServerFilled.name, response):
            self._finish(request, response, change, record)
        return answer if response == messages.parse("ApplyResponse", answer) else messages.dump(response)

    def _prepare(self, request: Any, change: Change, record: Values) -> bool:
        """Edit an update's request. Returns whether anything was edited."""
        scene = Scene(self._stage.settings, record=record)
        edited = bool(keep_in(request.config, change, scene, lambda edit: agrees(change.after, edit)))
        if self._stage.settings.corrects(NeedlessDelete.name):
            with blaming(NeedlessDelete.name):
                prior = NeedlessDelete().prior_for_update(change, self._stage.version)
            if prior is not None:
                codec.encode(request.prior, prior)
                return True
        return edited

    def _finish(self, request: Any, response: Any, change: Change, record: Values) -> None:
        result = codec.decode(response.state)
        if result is None:
            return
        if messages.error_text(response):
            # A failed update can hand back the old state as it was shown, without what we hid from it.
            shown, before = codec.decode(request.prior) or {}, change.before or {}
            hidden = {name: before[name] for name in shown if before[name] != shown[name] == result.get(name)}
            if hidden:
                codec.encode(response.state, result | hidden)
        elif response.legacy and self._stage.settings.corrects(ServerFilled.name):
            record = ServerFilled().learn(change, result, record)
        if record:
            response.private = with_record(response.private, record)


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
