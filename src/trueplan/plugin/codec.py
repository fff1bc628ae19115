"""Values on the wire. Their MessagePack form names every attribute, so no schema is needed to read it."""

from typing import Any

import msgpack

from trueplan.model.values import Path, Unknown, Values

NULL = b"\xc0"
_PLAIN_UNKNOWN = msgpack.ExtType(0, b"\0")


def decode(value: Any) -> Values | None:
    """The object in a Value message, or None if it is null."""
    decoded = msgpack.unpackb(value.msgpack or NULL, ext_hook=_unknown, unicode_errors="surrogateescape")
    return decoded if isinstance(decoded, dict) else None


def encode(value: Any, values: Values | None) -> None:
    """Store an object in a Value message."""
    value.msgpack = msgpack.packb(values, default=_extension, unicode_errors="surrogateescape")


def is_null(value: Any) -> bool:
    return value.msgpack in (b"", NULL)


def decode_path(path: Any) -> Path:
    return tuple(step.index if step.HasField("index") else step.name or step.key for step in path.steps)


def _unknown(code: int, data: bytes) -> Unknown:
    return Unknown(msgpack.ExtType(code, data))


def _extension(value: object) -> object:
    if not isinstance(value, Unknown):
        raise TypeError(f"{type(value).__name__} is not an attribute value")
    return value.wire or _PLAIN_UNKNOWN
