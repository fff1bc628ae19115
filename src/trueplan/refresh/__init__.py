"""Batched refresh: reads the resources of a large state before the engine asks, many from listings."""
