"""Create, read, update, delete, list and act on any resource ID."""

from contextlib import nullcontext

from trueplan.azure.ids import fold, is_guid
from trueplan.emulator import registration
from trueplan.emulator.cloud import SUBSCRIPTION, TENANT, Cloud
from trueplan.emulator.documents import patched
from trueplan.emulator.listing import list_collection, page
from trueplan.emulator.locks import check_locks
from trueplan.emulator.messages import ArmError, Json, Request, Response, mark_invented
from trueplan.emulator.paths import is_collection, parent_of, resource_id, spelled_type, type_of

_OPERATIONS = "/operations/"


def route(cloud: Cloud, request: Request) -> Response:
    if request.path.startswith(_OPERATIONS):
        return _operation(cloud, request.action)
    if fold(request.path) == "/subscriptions":
        known = [each["id"] for each in cloud.store.of_type("resourcegroups")]
        subscriptions = dict.fromkeys([SUBSCRIPTION, *(fold(each.split("/")[2]) for each in known)])
        return page(cloud, request, [_subscription(each) for each in subscriptions])
    _require_valid(request)
    if request.method not in ("GET", "HEAD"):
        mark_invented()
    if cloud.refuses:
        check_locks(cloud.store, request)
    with cloud.refusals() if request.is_write else nullcontext():
        if response := _special(cloud, request):
            return response
    if request.method not in _HANDLERS:
        raise ArmError(405, "MethodNotAllowed", f"The method '{request.method}' is not supported.")
    return _HANDLERS[request.method](cloud, request)


def _special(cloud: Cloud, request: Request) -> Response | None:
    behaviour = cloud.behaviour_for(type_of(request.path))
    response = registration.route(cloud, request) or behaviour.route(cloud, request)
    if response:
        mark_invented()
    return response


def finished(cloud: Cloud, status: int, body: object, operation: str = "done") -> Response:
    """The answer to a write. Clients that poll are sent at once to an operation that has succeeded."""
    link = f"{cloud.url}{_OPERATIONS}{operation}?api-version=2022-09-01"
    return Response(status, body, {"Azure-AsyncOperation": link, "Retry-After": "0"})


def require(cloud: Cloud, path: str) -> Json:
    """A stored resource, or Azure's 404 for it."""
    if (resource := cloud.store.get(path)) is not None:
        return resource
    if type_of(path) == "subscriptions":
        return _subscription(resource_id(path).name)
    if type_of(path) == "resourcegroups":
        message = f"Resource group '{resource_id(path).name}' could not be found."
        raise ArmError(404, "ResourceGroupNotFound", message)
    _require_parents(cloud, path)
    name = f"{spelled_type(path)}/{resource_id(path).name}"
    raise ArmError(404, "ResourceNotFound", f"The Resource '{name}' was not found.")


def _get(cloud: Cloud, request: Request) -> Response:
    if is_collection(request.path) and cloud.store.get(request.path) is None:
        _require_parents(cloud, request.path)
        return list_collection(cloud, request)
    return Response(200, cloud.show(require(cloud, request.path)))


def _head(cloud: Cloud, request: Request) -> Response:
    require(cloud, request.path)
    # Resource Manager's own existence checks answer 204; those of a service answer 200.
    return Response(200 if type_of(request.path).count("/") > 1 else 204)


def _put(cloud: Cloud, request: Request) -> Response:
    if cloud.refuses:
        _require_parents(cloud, request.path)
        registration.require_registered(cloud, request.path)
    return _written(cloud, request.path, _content(request))


def _patch(cloud: Cloud, request: Request) -> Response:
    return _written(cloud, request.path, patched(_target(cloud, request.path), _content(request)))


def _target(cloud: Cloud, path: str) -> Json:
    """The resource that a write acts on. A cloud that refuses nothing makes up a missing one."""
    with cloud.refusals():
        return require(cloud, path)
    return {"id": path, "name": path.rpartition("/")[2], "properties": {}}


def _written(cloud: Cloud, path: str, body: Json) -> Response:
    return finished(cloud, cloud.behaviour_for(type_of(path)).write_status, cloud.show(cloud.put(path, body)))


def _delete(cloud: Cloud, request: Request) -> Response:
    if type_of(request.path) == "resourcegroups":
        _target(cloud, request.path)
    return finished(cloud, 200, None) if cloud.delete(request.path) else Response(204)


def _post(cloud: Cloud, request: Request) -> Response:
    if request.action == "checknameavailability":
        return Response(200, {"nameAvailable": True})
    owner = str(resource_id(request.path)) if is_collection(request.path) else parent_of(request.path)
    result = cloud.behaviour_for(type_of(owner)).post(cloud, _target(cloud, owner), request)
    if not request.is_write:
        return finished(cloud, 200, result)
    cloud.results.append(result)
    return finished(cloud, 200, result, str(len(cloud.results) - 1))


_HANDLERS = {"GET": _get, "HEAD": _head, "PUT": _put, "PATCH": _patch, "DELETE": _delete, "POST": _post}


def _operation(cloud: Cloud, name: str) -> Response:
    result = cloud.results[int(name)] if name.isdecimal() and int(name) < len(cloud.results) else None
    return Response(200, {**(result if isinstance(result, dict) else {}), "status": "Succeeded"})


def _subscription(subscription: str) -> Json:
    mark_invented()
    return {
        "id": f"/subscriptions/{subscription}",
        "subscriptionId": subscription,
        "tenantId": TENANT,
        "displayName": "Sandbox",
        "state": "Enabled",
    }


def _content(request: Request) -> Json:
    body = {} if request.body is None else request.body
    if not isinstance(body, dict) or not isinstance(body.get("properties"), dict | None):
        raise ArmError(
            400, "InvalidRequestContent", "The request content and its properties must be objects."
        )
    return body


def _require_valid(request: Request) -> None:
    pairs = resource_id(request.path).pairs
    if not pairs or fold(pairs[0][0]) not in ("subscriptions", "providers"):
        raise ArmError(
            404, "MissingSubscription", "The request did not have a subscription or a valid provider."
        )
    if fold(pairs[0][0]) == "subscriptions" and not is_guid(pairs[0][1]):
        raise ArmError(
            400, "InvalidSubscriptionId", f"The subscription identifier '{pairs[0][1]}' is invalid."
        )
    if "api-version" not in request.query:
        raise ArmError(400, "MissingApiVersionParameter", "The api-version query parameter is required.")


def _require_parents(cloud: Cloud, path: str) -> None:
    """Refuse a path whose parent is missing. Any subscription, location and `default` singleton exists."""
    parent = parent_of(path)
    if not parent or cloud.store.get(parent) is not None:
        return
    if type_of(parent) == "subscriptions":
        return
    if type_of(parent) == "resourcegroups":
        require(cloud, parent)
    _require_parents(cloud, parent)
    kind, name = resource_id(parent).pairs[-1]
    is_singleton = fold(name) == "default" and fold(kind).endswith("services")
    if fold(kind) != "locations" and not is_singleton:
        message = f"Cannot act on a nested resource, because its parent resource '{name}' could not be found."
        raise ArmError(404, "ParentResourceNotFound", message)
