"""The interceptor that leaves unused types out of the schema, for the engine's runs after the first."""

from collections.abc import Container

from trueplan.protocol import methods
from trueplan.protocol.declaration import Message, field, message
from trueplan.protocol.interceptor import Call, Interceptor, Proceed


@message
class TypeSchema(Message):
    name: str = field(1)


@message
class TypeSchemas(Message):
    """A schema response. On the wire, a map is a list of its entries."""

    resources: list[TypeSchema] = field(2)
    data_sources: list[TypeSchema] = field(3)


class ShortSchema(Interceptor):
    """The interceptor that shortens the schema to some types.

    Decoding all types is most of a short run's work. The engine fails if it needs one that is missing.
    """

    methods = frozenset({methods.SCHEMA})

    def __init__(self, types: Container[str]) -> None:
        self._types = types

    def takes_request(self, call: Call) -> bool:
        return True

    def intercept(self, call: Call, proceed: Proceed) -> bytes:
        schemas = TypeSchemas.FromString(proceed(call.request))
        for entries in (schemas.resources, schemas.data_sources):
            used = [each for each in entries if each.name in self._types]
            del entries[:]
            entries.extend(used)
        return schemas.SerializeToString()
