"""A wrapped command: plan through the relay, review, then apply."""
