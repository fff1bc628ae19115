"""From a saved plan to changes, and from changes to findings."""
