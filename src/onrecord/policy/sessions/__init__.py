"""Compares a note with a session's prompts and with the outside content that it has seen."""
