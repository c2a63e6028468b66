"""Follows what a session has heard and seen, and guards its calls."""
