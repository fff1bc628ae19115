"""The relay: the server that stands between the engine and the provider, and calls the rules' hooks."""
