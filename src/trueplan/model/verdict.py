"""Three-valued logic: true, false, or in doubt for stated reasons."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Doubt:
    """Neither true nor false. Each reason completes the sentence "That depends on ...".

    In a condition it counts as true, so `if verdict` means "may", and `verdict is True` means "will".
    """

    reasons: tuple[str, ...]


Verdict = bool | Doubt

KNOWN_AFTER_APPLY = Doubt(("values known only after apply",))


def every(verdicts: Iterable[Verdict]) -> Verdict:
    reasons: list[str] = []
    for verdict in verdicts:
        if verdict is False:
            return False
        if isinstance(verdict, Doubt):
            reasons += verdict.reasons
    return Doubt(tuple(dict.fromkeys(reasons))) if reasons else True


def some(verdicts: Iterable[Verdict]) -> Verdict:
    return negated(every(map(negated, verdicts)))


def negated(verdict: Verdict) -> Verdict:
    return verdict if isinstance(verdict, Doubt) else not verdict
