"""Captures the user's rules and a journal entry for each turn."""
