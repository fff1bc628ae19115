"""Runs the provider's own apply against a twin of Azure, and reports the calls that it sends."""
