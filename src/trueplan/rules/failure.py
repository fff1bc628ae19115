"""A bug in a rule stops the plan and names the rule, because the plan is then not known to be right."""

from collections.abc import Iterator
from contextlib import contextmanager

from trueplan.errors import UserError


class RuleError(UserError):
    def __init__(self, rule: str, error: Exception) -> None:
        # An exception's text may quote a sensitive value, so only its kind and place are given.
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        place = f" in {trace.tb_frame.f_code.co_name}, line {trace.tb_lineno}" if trace else ""
        super().__init__(
            f"The rule {rule} failed with {type(error).__name__}{place}. This is a bug in trueplan.",
            f"To go on without the rule, set TRUEPLAN_DISABLE={rule}. Please report it.",
        )


@contextmanager
def blaming(rule: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise RuleError(rule, error) from error
