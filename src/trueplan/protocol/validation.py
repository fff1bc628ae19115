"""The messages with which the engine has a configuration validated."""

from trueplan.protocol.declaration import Message, field, message
from trueplan.protocol.messages import Diagnostic, DynamicValue


@message
class ConfigRequest(Message):
    """A request to validate a resource or a data source. One to read a data source has these fields too."""

    type_name: str = field(1)
    config: DynamicValue = field(2)


@message
class ValidateResponse(Message):
    diagnostics: list[Diagnostic] = field(1)
