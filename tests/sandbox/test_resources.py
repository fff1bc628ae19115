import pytest

from trueplan.sandbox import SUBSCRIPTION

HOME = f"/subscriptions/{SUBSCRIPTION}"
GROUP = f"{HOME}/resourceGroups/rg"
WIDGETS = f"{GROUP}/providers/Contoso.Things/widgets"
WIDGET = f"{WIDGETS}/One"
ASSIGNMENTS = "providers/Microsoft.Authorization/roleAssignments"

pytestmark = pytest.mark.usefixtures("group")


def test_any_id_is_stored_and_found_in_any_letter_case_under_its_first_spelling(arm):
    arm("PUT", WIDGET, {"location": "westeurope"})
    arm("PUT", WIDGET.upper(), {"properties": {"size": 2}})

    assert arm("GET", WIDGET.lower()).json() == {
        "id": WIDGET,
        "name": "One",
        "type": "Contoso.Things/widgets",
        "properties": {"size": 2, "provisioningState": "Succeeded"},
    }


def test_a_patch_merges_properties_and_replaces_tags(arm):
    arm("PUT", WIDGET, {"tags": {"a": "1"}, "properties": {"size": 1, "colour": "red", "shape": "round"}})

    patched = arm("PATCH", WIDGET, {"tags": {"b": "2"}, "properties": {"size": 2, "shape": None}}).json()

    assert patched["tags"] == {"b": "2"}
    assert patched["properties"] == {"size": 2, "colour": "red", "provisioningState": "Succeeded"}


def test_a_delete_takes_children_and_extensions_but_no_sibling_with_a_longer_name(arm, sandbox):
    for path in (WIDGET, f"{WIDGET}/parts/p", f"{WIDGET}/{ASSIGNMENTS}/a", f"{WIDGET}2"):
        assert arm("PUT", path, {}).ok

    assert arm("DELETE", WIDGET.upper()).status_code == 200
    assert sandbox.ids(GROUP) == [f"{WIDGET}2"]
    assert arm("DELETE", WIDGET).status_code == 204
    arm("PUT", WIDGET, {})
    assert arm.names(f"{WIDGET}/parts") == []


@pytest.mark.parametrize(
    ("method", "path", "body", "refusal"),
    [
        ("GET", WIDGET, None, (404, "ResourceNotFound")),
        ("PATCH", WIDGET, {}, (404, "ResourceNotFound")),
        ("POST", f"{WIDGET}/restart", None, (404, "ResourceNotFound")),
        ("PUT", f"{WIDGET}/parts/p", {}, (404, "ParentResourceNotFound")),
        ("GET", f"{WIDGET}/parts", None, (404, "ParentResourceNotFound")),
        ("PUT", f"{WIDGET}/{ASSIGNMENTS}/a", {}, (404, "ParentResourceNotFound")),
        ("PUT", WIDGET.replace("/rg/", "/other/"), {}, (404, "ResourceGroupNotFound")),
        ("DELETE", f"{GROUP}2", None, (404, "ResourceGroupNotFound")),
        ("PUT", WIDGET, [1], (400, "InvalidRequestContent")),
        ("PUT", WIDGET, {"properties": []}, (400, "InvalidRequestContent")),
        ("GET", "/subscriptions/mine/resourceGroups", None, (400, "InvalidSubscriptionId")),
        ("GET", "/", None, (404, "MissingSubscription")),
        ("OPTIONS", WIDGET, None, (405, "MethodNotAllowed")),
    ],
)
def test_refusals(arm, method, path, body, refusal):
    assert arm.refusal(method, path, body) == refusal


def test_a_body_that_is_not_json_is_refused(arm, sandbox):
    assert arm("PUT", WIDGET, data=b"\xff{").status_code == 400
    assert sandbox.get(WIDGET) is None


def test_a_default_service_exists_with_its_owner(arm):
    container = f"{WIDGET}/blobServices/default/containers/c"
    assert arm.refusal("PUT", container, {}) == (404, "ParentResourceNotFound")
    arm("PUT", WIDGET, {})
    assert arm.refusal("PUT", container, {}) is None


def test_subscriptions_are_separate(arm, sandbox):
    other = "11111111-1111-4111-8111-111111111111"
    sandbox.seed_group("theirs", subscription=other)

    assert arm.names(f"{HOME}/resourcegroups") == ["rg"]
    assert arm.names(f"/subscriptions/{other}/resourcegroups") == ["theirs"]
    listed = arm("GET", "/subscriptions").json()["value"]
    assert [each["subscriptionId"] for each in listed] == [SUBSCRIPTION, other]


def test_a_type_is_listed_by_group_and_by_subscription(arm, sandbox):
    sandbox.seed(WIDGET)
    sandbox.seed(f"{sandbox.seed_group('rg2')}/providers/Contoso.Things/widgets/Two")

    assert arm.names(WIDGETS) == ["One"]
    assert arm.names(f"{HOME}/providers/Contoso.Things/widgets") == ["One", "Two"]


def test_a_group_lists_only_its_top_level_resources(arm, sandbox):
    for path in (WIDGET, f"{WIDGET}/parts/p", f"{GROUP}/{ASSIGNMENTS}/a", f"{GROUP}/providers/A.B/c/d"):
        sandbox.seed(path)

    assert arm.names(f"{GROUP}/resources") == ["One", "d"]
    assert arm.names(f"{HOME}/resources", **{"$filter": "resourceType eq 'a.b/c'"}) == ["d"]


def test_a_request_needs_a_token_from_this_sandbox(arm, sandbox):
    arm.session.headers["Authorization"] = "Bearer another"

    assert arm.refusal("DELETE", GROUP) == (401, "InvalidAuthenticationToken")
    assert sandbox.get(GROUP)
