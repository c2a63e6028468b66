"""Keeps the user's rules and a journal entry of each turn."""
