"""The relay between the engine and the real provider."""
