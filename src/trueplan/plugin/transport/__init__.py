"""gRPC over a Unix socket, as far as an engine and a provider use it.

It is our own because the relay costs five calls a resource: see docs/performance.md for what grpcio took.
"""
