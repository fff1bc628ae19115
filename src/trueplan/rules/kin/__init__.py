"""The parts of `lost-child`: its findings, and what it does at the apply."""
