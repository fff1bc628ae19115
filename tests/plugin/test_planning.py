from tests.support import kin
from tests.support.calls import Bench, request, state_in
from trueplan.model.provider import ProviderConfig
from trueplan.model.values import UNKNOWN
from trueplan.plugin import codec, messages
from trueplan.plugin.journal import Journal
from trueplan.settings import Settings


def test_a_tainted_group_is_tracked_without_lost_child():
    bench = Bench(Settings({"lost-child": "off"}), replaces=True)
    group, stored = kin.group(), messages.new("UpgradeResponse")
    codec.encode(stored.state, group.before)
    served = bench.journal.served_by(ProviderConfig({}, {}))
    served.add_stored(group.type, messages.dump(stored))
    bench.journal.served_by = lambda _: served
    child = kin.network()
    renamed = child.before | {"resource_group_name": "RG"}

    bench.plan(request(group.type, None, {"id": UNKNOWN, "name": "RG"}))

    assert state_in("PlanResponse", bench.plan(request(child.type, child.before, renamed))) == renamed


def test_a_provider_may_make_its_first_call_during_a_look_up():
    journal, first = Journal(), ProviderConfig({}, {})
    journal.served_by(first).includes = lambda _: bool(journal.served_by(ProviderConfig({}, {})))

    assert journal.provider_for(kin.group()) is first
