"""Protobuf messages declared as annotated classes, so that mypy checks every use of a field."""

from typing import Any, Self, TypeVar, cast, dataclass_transform, get_args

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_M = TypeVar("_M", bound="Message")
_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {bytes: _Field.TYPE_BYTES, str: _Field.TYPE_STRING, bool: _Field.TYPE_BOOL, int: _Field.TYPE_INT64}
_POOL = descriptor_pool.DescriptorPool()


class Message:
    """The methods of a protobuf message that trueplan uses. `message` supplies them."""

    @classmethod
    def FromString(cls, data: bytes) -> Self:
        raise NotImplementedError

    def ParseFromString(self, data: bytes) -> None:
        raise NotImplementedError

    def SerializeToString(self) -> bytes:
        raise NotImplementedError

    def HasField(self, name: str) -> bool:
        raise NotImplementedError


def field(number: int) -> Any:
    """A field's number on the wire."""
    return number


@dataclass_transform(kw_only_default=True)
def message(declared: type[_M]) -> type[_M]:
    """The protobuf class with the declared fields. It carries all other fields along unread."""
    name = declared.__name__
    # In proto2 a field that was sent is written back even if it is zero, such as the index 0 of a step.
    file = descriptor_pb2.FileDescriptorProto(name=name, syntax="proto2")
    fields = file.message_type.add(name=name).field
    for field_name, annotation in declared.__annotations__.items():
        is_repeated = bool(get_args(annotation))
        kind = get_args(annotation)[0] if is_repeated else annotation
        added = fields.add(
            name=field_name,
            number=getattr(declared, field_name),
            label=_Field.LABEL_REPEATED if is_repeated else _Field.LABEL_OPTIONAL,
            type=_SCALARS.get(kind, _Field.TYPE_MESSAGE),
        )
        if kind not in _SCALARS:
            added.type_name = kind.__name__
            if kind.__name__ not in file.dependency:
                file.dependency.append(kind.__name__)
    _POOL.Add(file)
    return cast(type[_M], message_factory.GetMessageClass(_POOL.FindMessageTypeByName(name)))
