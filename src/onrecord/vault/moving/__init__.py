"""Copies a whole vault to another place or store, and leaves the source as it was."""
