"""The few fields of plugin protocol 5 that trueplan touches. Protobuf carries all others along unread."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_SERVICE = "/tfplugin5.Provider/"
CONFIGURE = _SERVICE + "Configure"
UPGRADE = _SERVICE + "UpgradeResourceState"
READ = _SERVICE + "ReadResource"
PLAN = _SERVICE + "PlanResourceChange"
APPLY = _SERVICE + "ApplyResourceChange"
IMPORT = _SERVICE + "ImportResourceState"
STOP = _SERVICE + "Stop"
# Calls whose answer depends on the provider's build alone, each with the message of its response.
SCHEMAS = {
    _SERVICE + "GetSchema": "SchemaResponse",
    _SERVICE + "GetResourceIdentitySchemas": "IdentitySchemasResponse",
}
# Any provider process can answer these, however it is configured.
STATELESS = frozenset(
    _SERVICE + name
    for name in (
        "PrepareProviderConfig",
        "ValidateResourceTypeConfig",
        "ValidateDataSourceConfig",
        "CallFunction",
    )
)
# Calls known to have one request and one response. The rest are relayed as streams, which fits any call.
UNARY = STATELESS | {CONFIGURE, UPGRADE, READ, PLAN, APPLY, IMPORT, STOP, *SCHEMAS}
UNARY |= {_SERVICE + "ReadDataSource", _SERVICE + "UpgradeResourceIdentity"}
STDIO = "/plugin.GRPCStdio/StreamStdio"
BROKER = "/plugin.GRPCBroker/StartStream"

ERROR, WARNING = 1, 2

# Each message's fields as `name: (number, type)`. A type in brackets is repeated.
_MESSAGES: dict[str, dict[str, tuple[int, str]]] = {
    "Value": {"msgpack": (1, "bytes")},
    "Diagnostic": {"severity": (1, "int32"), "summary": (2, "string"), "detail": (3, "string")},
    "Step": {"name": (1, "string"), "key": (2, "string"), "index": (3, "int64")},
    "AttributePath": {"steps": (1, "[Step]")},
    "Output": {"data": (2, "bytes")},
    "SchemaResponse": {"diagnostics": (4, "[Diagnostic]")},
    "IdentitySchemasResponse": {"diagnostics": (2, "[Diagnostic]")},
    "ConfigureRequest": {"config": (2, "Value")},
    "ConfigureResponse": {"diagnostics": (1, "[Diagnostic]")},
    "TypedRequest": {"type_name": (1, "string")},
    "UpgradeResponse": {"state": (1, "Value")},
    "ImportRequest": {"type_name": (1, "string"), "id": (2, "string")},
    "Imported": {"state": (2, "Value"), "private": (3, "bytes")},
    "ImportResponse": {"resources": (1, "[Imported]"), "diagnostics": (2, "[Diagnostic]")},
    "ReadRequest": {"type_name": (1, "string"), "state": (2, "Value"), "private": (3, "bytes")},
    "ReadResponse": {
        "state": (1, "Value"),
        "diagnostics": (2, "[Diagnostic]"),
        "private": (3, "bytes"),
        "identity": (5, "bytes"),
    },
    "ChangeRequest": {
        "type_name": (1, "string"),
        "prior": (2, "Value"),
        "target": (3, "Value"),  # The proposed state of a plan, the planned state of an apply.
        "config": (4, "Value"),
        "private": (5, "bytes"),
    },
    "PlanResponse": {
        "state": (1, "Value"),
        "requires_replace": (2, "[AttributePath]"),
        "private": (3, "bytes"),
        "diagnostics": (4, "[Diagnostic]"),
        "legacy": (5, "bool"),
    },
    "ApplyResponse": {
        "state": (1, "Value"),
        "private": (2, "bytes"),
        "diagnostics": (3, "[Diagnostic]"),
        "legacy": (4, "bool"),
        "identity": (5, "bytes"),
    },
}


def _build() -> dict[str, Any]:
    field_proto = descriptor_pb2.FieldDescriptorProto
    # In proto2 a field that was sent is written back even if it is zero, such as the index 0 of a step.
    file = descriptor_pb2.FileDescriptorProto(name="trueplan.proto", package="trueplan", syntax="proto2")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            label = field_proto.LABEL_REPEATED if kind.startswith("[") else field_proto.LABEL_OPTIONAL
            field = message.field.add(name=field_name, number=number, label=label)
            if kind.strip("[]") in _MESSAGES:
                field.type, field.type_name = field_proto.TYPE_MESSAGE, f".trueplan.{kind.strip('[]')}"
            else:
                field.type = getattr(field_proto, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"trueplan.{name}"))
        for name in _MESSAGES
    }


_CLASSES = _build()


def new(name: str, **fields: Any) -> Any:
    return _CLASSES[name](**fields)


def parse(name: str, data: bytes) -> Any:
    return _CLASSES[name].FromString(data)


def dump(message: Any) -> bytes:
    data: bytes = message.SerializeToString()
    return data


def error_text(response: Any) -> str:
    """The text of a response's errors. Empty if it has none."""
    return "\n".join(
        f"{each.summary}: {each.detail}" for each in response.diagnostics if each.severity == ERROR
    )
