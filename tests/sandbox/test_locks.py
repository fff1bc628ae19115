import pytest

from trueplan.sandbox import SUBSCRIPTION

HOME = f"/subscriptions/{SUBSCRIPTION}"
GROUP = f"{HOME}/resourceGroups/rg"
WIDGET = f"{GROUP}/providers/Contoso.Things/widgets/w"
PART = f"{WIDGET}/parts/p"
EXTENSION = f"{WIDGET}/providers/Microsoft.Insights/diagnosticSettings/d"
LOCKED = (409, "ScopeLocked")


@pytest.fixture(autouse=True)
def widgets(sandbox, group):
    for path in (WIDGET, PART, EXTENSION, f"{WIDGET}2"):
        sandbox.seed(path)


@pytest.mark.parametrize(
    ("level", "scope", "method", "path", "refusal"),
    [
        ("CanNotDelete", HOME, "DELETE", PART, LOCKED),
        ("CanNotDelete", GROUP.upper(), "DELETE", WIDGET, LOCKED),
        ("CanNotDelete", WIDGET, "DELETE", EXTENSION, LOCKED),
        ("CanNotDelete", PART, "DELETE", GROUP, LOCKED),
        ("CanNotDelete", WIDGET, "DELETE", f"{WIDGET}2", None),
        ("CanNotDelete", GROUP, "PUT", WIDGET, None),
        ("CanNotDelete", GROUP, "POST", f"{WIDGET}/restart", None),
        ("ReadOnly", GROUP, "DELETE", WIDGET, LOCKED),
        ("ReadOnly", GROUP, "PUT", f"{WIDGET}3", LOCKED),
        ("ReadOnly", WIDGET, "PATCH", WIDGET, LOCKED),
        ("ReadOnly", WIDGET, "POST", f"{WIDGET}/listKeys", LOCKED),
        ("ReadOnly", WIDGET, "GET", WIDGET, None),
        ("ReadOnly", PART, "PUT", WIDGET, None),
        ("NotSpecified", GROUP, "DELETE", WIDGET, None),
    ],
)
def test_what_a_lock_refuses(arm, sandbox, level, scope, method, path, refusal):
    sandbox.add_lock(scope, level)
    before = sandbox.ids()

    assert arm.refusal(method, path, {}) == refusal
    if refusal:
        assert sandbox.ids() == before


def test_a_refusal_names_the_operation_and_the_scope_and_ends_with_the_lock(arm, sandbox):
    lock = sandbox.add_lock(GROUP, "ReadOnly")

    message = arm("DELETE", WIDGET).json()["error"]["message"]
    assert "delete operation" in message
    assert f"locked: '{GROUP}'" in message
    assert arm.refusal("DELETE", lock) is None
    assert arm.refusal("DELETE", WIDGET) is None
