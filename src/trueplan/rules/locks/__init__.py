"""The parts of `lock-conflict`: the requests of a plan, the locks in their way, and which comes first."""
