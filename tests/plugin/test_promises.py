"""The promises of the relay, over values generated from the real provider's schema."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.calls import LATER_FIELD, Bench, request, state_in
from tests.support.schema import GROUP, resource_schemas, value_of
from trueplan.catalog.spelling import spelling
from trueplan.model.values import UNKNOWN, dotted, get, leaves, put
from trueplan.plugin import messages
from trueplan.plugin.private import read_record
from trueplan.rules.unset import unset_values

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
randoms = st.integers(0, 2**32).map(Random)


@pytest.fixture(scope="module")
def schemas(shared_folder):
    # The catalog has facts about these two that would turn some random edits into corrections.
    special = ("azurerm_container_app_environment", "azurerm_resource_provider_registration")
    return {name: kind for name, kind in resource_schemas(shared_folder).items() if name not in special}


def stored(schemas, random):
    name = random.choice(sorted(schemas))
    return name, {**value_of(schemas[name], random), "id": f"{GROUP}/providers/Contoso.Things/things/thing"}


def some_leaves(values, random, share=0.3):
    return [(path, leaf) for path, leaf in leaves(values) if path != ("id",) and random.random() < share]


def edit(values, random):
    """Change values in ways that are no respelling: other text, other numbers, unknowns and removals."""
    for path, leaf in some_leaves(values, random):
        other = f"{leaf}2" if isinstance(leaf, str) else not leaf if isinstance(leaf, bool) else 7
        values = put(values, path, random.choice((other, other, None, UNKNOWN)))
    return values


def respell(values, random):
    """Change the case of strings, or add a slash, whether or not they are IDs."""
    for path, leaf in some_leaves(values, random, 0.6):
        if isinstance(leaf, str):
            values = put(values, path, random.choice((leaf.upper(), leaf.title(), f"{leaf}/")))
    return values


def may_be_respelled(name, path, configured):
    """The rule as its page states it, written without the code under test."""
    attribute = dotted(path)
    if path[-1] in ("owner_id", "team") and isinstance(path[-2:][0], str) and len(path) > 1:
        return False
    if re.search(r"resource_group(s|_name)?$", attribute) and "/" not in configured:
        return True
    named = re.search(r"(^|[._])(id|ids|scope|scopes)$", attribute)
    listed = attribute in spelling().id_attributes.of.get(name, ())
    return configured.lower().startswith("/subscriptions/") and bool(named or listed)


@seeded
@given(random=randoms)
def test_with_nothing_to_correct_every_byte_passes(schemas, random):
    name, before = stored(schemas, random)
    after = edit(before, random)
    for old, new in ((before, before), (before, after), (None, after), (before, None)):
        data = request(name, old, new)
        for call in (Bench.plan, Bench.apply):
            bench = Bench(replaces=True)

            answer = call(bench, data)

            assert bench.received == [data]
            assert bench.answered == [answer]
            assert not bench.journal.corrections


@seeded
@given(random=randoms)
def test_an_edit_that_is_no_respelling_is_never_hidden(schemas, random):
    name, before = stored(schemas, random)
    config = edit(respell(before, random), random)
    bench = Bench()

    answer = bench.plan(request(name, before, config))

    planned = dict(leaves(state_in("PlanResponse", answer)))
    assert planned.keys() == dict(leaves(config)).keys()
    for path, configured in leaves(config):
        if repr(planned[path]) != repr(configured):
            assert planned[path].lower() == configured.lower().removesuffix("/")
            assert may_be_respelled(name, path, configured)
    assert LATER_FIELD in bench.received[-1] and LATER_FIELD in answer


@seeded
@given(random=randoms)
def test_every_respelled_id_is_kept(schemas, random):
    name, before = stored(schemas, random)
    exact = spelling().exact_attributes.of.get(name, ())
    config = before
    for path, leaf in some_leaves(before, random, 0.8):
        if isinstance(leaf, str) and may_be_respelled(name, path, leaf) and dotted(path) not in exact:
            config = put(config, path, leaf.upper())

    assert state_in("PlanResponse", Bench().plan(request(name, before, config))) == before


def with_filled_values(name, random, values):
    """A configuration that leaves some values unset, and the record from creating it."""
    config = values
    for path, _ in some_leaves(values, random):
        if path[-1] not in ("name", "owner_id", "team"):
            config = put(config, path, None)
    created = Bench().apply(request(name, None, {**config, "id": UNKNOWN}, config=config), result=values)
    return config, read_record(messages.parse("ApplyResponse", created).private)


@seeded
@given(random=randoms)
def test_drift_in_a_learned_value_is_never_hidden(schemas, random):
    name, created = stored(schemas, random)
    config, record = with_filled_values(name, random, created)
    drifted = created
    for place in unset_values(config, created):
        if isinstance(place.value, str) and random.random() < 0.5:
            drifted = put(drifted, place.path, "drifted")

    planned = state_in("PlanResponse", Bench().plan(request(name, drifted, config, record=record)))

    assert "drifted" not in dict(leaves(planned)).values()
    for path, configured in leaves(config):
        assert configured is None or get(planned, path) == configured


@seeded
@given(random=randoms)
def test_correcting_twice_equals_correcting_once(schemas, random):
    name, before = stored(schemas, random)
    config, record = with_filled_values(name, random, before)
    config = respell(config, random)

    once = state_in("PlanResponse", Bench().plan(request(name, before, config, record=record)))
    twice = state_in("PlanResponse", Bench().plan(request(name, before, once, record=record)))
    at_apply = Bench(planned={(name, before["id"]): once}).plan(request(name, before, config, record=record))

    assert twice == once
    assert state_in("PlanResponse", at_apply) == once
