"""Shared state: the table of how things stand, and the search for notes that disagree with it."""
