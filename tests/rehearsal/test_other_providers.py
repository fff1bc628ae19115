import pytest

from trueplan.model.change import Action, Change
from trueplan.model.deferred import DeferredSource
from trueplan.model.plan import Plan
from trueplan.rehearsal.other_providers import OtherProviders


@pytest.mark.parametrize(
    ("kind", "depends", "refers", "held_back"),
    [
        ("external", False, None, True),
        ("external", False, False, False),
        ("kubernetes_service", True, True, True),
        ("kubernetes_service", False, None, False),
        ("azurerm_subnet", True, True, False),
    ],
)
def test_a_deferred_data_source_gets_no_invented_value(kind, depends, refers, held_back):
    source = DeferredSource(f"data.{kind}.a[0]", kind)
    change = Change("azurerm_subnet", Action.CREATE, None, {}, depends_on=frozenset([source.block] * depends))
    plan = Plan([change], deferred=[source], refers=lambda *_: refers)

    assert OtherProviders(plan).come_before(change) is held_back
