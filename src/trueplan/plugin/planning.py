"""Corrects PlanResourceChange."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from trueplan.azure.ids import short_name
from trueplan.errors import UserError
from trueplan.family.containment import keys
from trueplan.family.fate import Deletion, Deletions
from trueplan.family.namesakes import is_created_by
from trueplan.model.change import Action, Change
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import UNKNOWN, Values
from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Journal
from trueplan.plugin.keeping import Keeper, forces_replacement
from trueplan.plugin.private import read_record, with_record
from trueplan.plugin.stage import Stage
from trueplan.rules.failure import blaming
from trueplan.rules.id_spelling import IdSpelling
from trueplan.rules.lost_child import LostChild

Send = Callable[[bytes], bytes]

_WARNINGS_SHOWN = 5


class Planner:
    def __init__(self, stage: Stage, journal: Journal, deletions: Deletions) -> None:
        self._stage = stage
        self._journal = journal
        self._deletions = deletions
        self._keeper = Keeper(stage, journal, deletions)

    def plan(self, provider: ProviderConfig, send: Send, data: bytes) -> bytes:
        """The provider plans first. Its answer goes back as it is unless a rule has something to correct."""
        answer = send(data)
        request, response = messages.parse("ChangeRequest", data), messages.parse("PlanResponse", answer)
        if self._stage.at_rest and not (codec.is_null(request.prior) or codec.is_null(request.target)):
            return messages.dump(
                messages.new("PlanResponse", state=request.prior, private=request.private, legacy=True)
            )
        record = read_record(request.private)
        if response.state.msgpack == request.prior.msgpack and not self._deletions and not record:
            return answer
        try:
            corrected = self._correct(provider, send, request, response, record)
        except UserError as error:
            response.diagnostics.add(severity=messages.ERROR, summary=error.cause, detail=error.remedy)
            return messages.dump(response)
        if record and corrected.legacy and read_record(corrected.private) != record:
            # The provider drops keys that it does not know, and the apply needs ours.
            corrected.private = with_record(corrected.private, record)
        return answer if corrected == messages.parse("PlanResponse", answer) else messages.dump(corrected)

    def _correct(
        self, provider: ProviderConfig, send: Send, request: Any, response: Any, record: Values
    ) -> Any:
        before, config = codec.decode(request.prior), codec.decode(request.config)
        if before is None:
            self._note_create(provider, request.type_name, config or {}, codec.decode(response.state) or {})
            return response
        change = Change(request.type_name, Action.UPDATE, before, codec.decode(response.state), config=config)
        self._journal.records[change.type, change.id] = record
        if codec.is_null(request.target):
            return response
        # One relay can see many plans, and each decides afresh.
        self._deletions.discard(change)
        response = self._keeper.plan_again(send, request, response, change, record)
        if messages.error_text(response) or not self._stage.replaces:
            return response
        if forces_replacement(before, response):
            self._note_replaced(provider, replace(change, after=config))
        elif self._stage.cascades and self._stage.settings.corrects(LostChild.name):
            with blaming(LostChild.name):
                parent = LostChild().replaced_parent(change, self._deletions)
            if parent:
                self._replace(change, parent.change, response)
                # Blobs and secrets are found through their account alone.
                self._note_replaced(provider, replace(change, after=config))
        return response

    def _note_create(
        self, provider: ProviderConfig, resource_type: str, config: Values, planned: Values
    ) -> None:
        """A tainted resource, and the second half of any replacement, is planned as if it were new."""
        served = self._journal.served_by(provider)
        served.add_created(resource_type, planned)
        # id-spelling leaves alone what names a replaced resource.
        rule = next(filter(self._stage.settings.enabled, (LostChild.name, IdSpelling.name)), None)
        if self._stage.replaces and rule:
            with blaming(rule):
                for stored in served.named_by(resource_type, config):
                    # The first half of a replacement saw the refreshed values, which are the better ones.
                    noted = any(map(self._deletions.at, keys(stored)))
                    if not noted and is_created_by(provider, stored, config):
                        self._note_replaced(provider, replace(stored, after=config))

    def _note_replaced(self, provider: ProviderConfig, change: Change) -> None:
        self._deletions.add(Deletion(replace(change, action=Action.REPLACE), provider, self._stage.version))

    def _replace(self, change: Change, parent: Change, response: Any) -> None:
        codec.encode(response.state, {**(codec.decode(response.state) or {}), "id": UNKNOWN})
        response.requires_replace.add().steps.add(name="id")
        self._journal.replacements.add((change.type, change.id))
        # The engine folds warnings that have the same summary.
        named = f"{_named(change)} is replaced with {_named(parent)}"
        is_many = len(self._journal.replacements) > _WARNINGS_SHOWN
        summary = "more children are replaced with their parents" if is_many else named
        response.diagnostics.add(
            severity=messages.WARNING,
            summary=f"{LostChild.name}: {summary}",
            detail=f"Azure deletes {_named(change) if is_many else 'this resource'} when its parent is "
            f"replaced:\n  {parent.id}\n"
            f"So trueplan replaces it too. `trueplan explain {LostChild.name}` says more.",
        )


def _named(change: Change) -> str:
    """Only the ID is used, because the relay cannot know which other values are sensitive."""
    return f"{change.type} {json.dumps(short_name(change.id), ensure_ascii=False)}"
