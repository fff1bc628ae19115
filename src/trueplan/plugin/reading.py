"""Corrects ReadResource."""

from collections.abc import Callable

from trueplan.model.change import Action, Change
from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Correction, Journal
from trueplan.plugin.stage import Stage
from trueplan.rules.failure import blaming
from trueplan.rules.healing import parent_is_gone
from trueplan.rules.lost_child import LostChild


def read(stage: Stage, journal: Journal, send: Callable[[bytes], bytes], data: bytes) -> bytes:
    """A child that was lost in an earlier apply is read as gone, where the provider would fail for ever."""
    answer = send(data)
    response = messages.parse("ReadResponse", answer)
    error = messages.error_text(response)
    if not (error or codec.is_null(response.state)) or not stage.settings.corrects(LostChild.name):
        return answer
    request = messages.parse("ReadRequest", data)
    stored = Change(request.type_name, Action.DELETE, codec.decode(request.state), None)
    if error:
        with blaming(LostChild.name):
            if not parent_is_gone(stored.type, stored.id, error):
                return answer
        journal.note(Correction(LostChild.name, stored.type, stored.id, "read it as gone with its parent"))
        gone = messages.new("ReadResponse")
        codec.encode(gone.state, None)
        answer = messages.dump(gone)
    # Otherwise its create would look like the replacement of a tainted parent.
    if provider := journal.provider_for(stored):
        journal.served_by(provider).remove(stored)
    return answer
