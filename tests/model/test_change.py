from trueplan.model.change import Action, Change
from trueplan.model.values import UNKNOWN


def test_a_text_loses_every_sensitive_value_and_nothing_else():
    before, after = {"name": "db", "password": 'old"one'}, {"name": "db", "password": UNKNOWN}
    change = Change("azurerm_x", Action.UPDATE, before, after, sensitive=({"password": True},))

    text = change.redacted(r'db refused "old\"one" and NEW', {"name": "db", "password": "new"})

    assert text == 'db refused "(sensitive)" and (sensitive)'
