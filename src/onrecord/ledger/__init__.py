"""Appends, checks and signs events."""
