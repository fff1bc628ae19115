"""Corrects ReadResource."""

from collections.abc import Callable

from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Correction, Journal
from trueplan.plugin.stage import Stage
from trueplan.rules.healing import parent_is_gone
from trueplan.rules.lost_child import LostChild


def read(stage: Stage, journal: Journal, send: Callable[[bytes], bytes], data: bytes) -> bytes:
    """A child that was lost in an earlier apply is read as gone, where the provider would fail for ever."""
    answer = send(data)
    if b"404" not in answer or not stage.settings.corrects(LostChild.name):
        return answer
    error = messages.error_text(messages.parse("ReadResponse", answer))
    request = messages.parse("ReadRequest", data)
    resource_id = str((codec.decode(request.state) or {}).get("id")) if error else ""
    if not error or not parent_is_gone(request.type_name, resource_id, error):
        return answer
    journal.note(
        Correction(LostChild.name, request.type_name, resource_id, "read it as gone with its parent")
    )
    gone = messages.new("ReadResponse")
    codec.encode(gone.state, None)
    return messages.dump(gone)
