"""Copies what a host writes to its own memory files."""
