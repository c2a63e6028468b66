"""Decides which records an agent is shown unasked, and when."""
