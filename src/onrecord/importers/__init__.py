"""Imports other tools' memory files."""
