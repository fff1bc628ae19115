"""Calls of the plugin protocol, and a stand-in for the provider that answers them."""

from trueplan.family.fate import Deletions
from trueplan.model.provider import ProviderConfig
from trueplan.plugin import codec, messages
from trueplan.plugin.applying import Applier
from trueplan.plugin.journal import Journal
from trueplan.plugin.planning import Planner
from trueplan.plugin.private import with_kept, with_record
from trueplan.plugin.stage import Stage
from trueplan.settings import Settings

# Field 99, which no release of the protocol has. It comes first, where protobuf would not write it.
LATER_FIELD = b"\x9a\x06\x05later"
PRIVATE = b'{"schema_version":"1"}'


def request(resource_type, before, target, *, config=None, record=None, kept=()):
    message = messages.new(
        "ChangeRequest", type_name=resource_type, private=with_record(PRIVATE, record or {})
    )
    if kept:
        message.private = with_kept(message.private, set(kept))
    codec.encode(message.prior, before)
    codec.encode(message.target, target)
    codec.encode(message.config, config or target)
    return LATER_FIELD + messages.dump(message)


def state_in(kind, answer):
    return codec.decode(messages.parse(kind, answer).state)


class Bench:
    """A planner and an applier in front of a provider that plans and stores what it is given."""

    def __init__(self, settings=None, *, version=(4, 74, 0), forcing=(), legacy=True, **stage):
        stage = Stage(settings or Settings(), version, **stage)
        self.journal, self.deletions = Journal(), Deletions()
        self._planner = Planner(stage, self.journal, self.deletions)
        self._applier = Applier(stage, self.journal, self.deletions)
        self._forcing, self._legacy = forcing, legacy
        self.received, self.answered = [], []

    def plan(self, data, *, refuses=lambda planned: False, computes=None):
        def send(sent):
            asked = messages.parse("ChangeRequest", sent)
            response = messages.new("PlanResponse", state=asked.target, private=PRIVATE, legacy=self._legacy)
            if computes:
                codec.encode(response.state, codec.decode(asked.target) | computes)
            for name in self._forcing:
                response.requires_replace.add().steps.add(name=name)
            return self._answer(sent, response, failed=refuses(codec.decode(asked.target)))

        return self._planner.plan(ProviderConfig({}, {}), send, data)

    def apply(self, data, *, result=None, failed=False, read=None):
        def send(sent):
            asked = messages.parse("ChangeRequest", sent)
            response = messages.new("ApplyResponse", state=asked.target, private=PRIVATE, legacy=self._legacy)
            if result is not None:
                codec.encode(response.state, result)
            return self._answer(sent, response, failed=failed)

        return self._applier.apply(ProviderConfig({}, {}), send, data, read)

    def last(self, field):
        """A value in the last request that the provider got."""
        return codec.decode(getattr(messages.parse("ChangeRequest", self.received[-1]), field))

    def _answer(self, sent, response, *, failed):
        if failed:
            response.diagnostics.add(severity=messages.ERROR, summary="refused")
        self.received.append(sent)
        self.answered.append(LATER_FIELD + messages.dump(response))
        return self.answered[-1]


def reader(*states):
    """A ReadResource that answers with each of these in turn."""
    remaining = list(states)

    def read(_):
        response = messages.new("ReadResponse")
        codec.encode(response.state, remaining.pop(0))
        return messages.dump(response)

    return read
