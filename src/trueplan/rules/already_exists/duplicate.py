"""A create, and what stands in its way."""

from dataclasses import dataclass

from trueplan.model.change import Change


@dataclass(frozen=True)
class Duplicate:
    change: Change
    id: str = ""  # Of the existing object. It may hold a sensitive name.
    # The resource of the plan that has the object or creates it too. It is `change` itself if a replacement
    # creates first.
    holder: Change | None = None
    is_held_new: bool = False  # The holder creates it in this plan.
    doubt: str = ""  # Why the create may succeed after all. Empty if it cannot.
    is_role_assignment: bool = False  # Only its scope, role and principal are the same.
