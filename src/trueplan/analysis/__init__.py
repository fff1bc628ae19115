"""What follows from a plan, for any rule: containment, identity, the effects of a delete, API calls."""
