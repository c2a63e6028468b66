"""Adapters for agent frameworks. Each package for a library needs the extra of the same name."""
