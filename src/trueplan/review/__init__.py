"""The review: runs the rules over a finished plan."""
