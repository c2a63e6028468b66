"""Tracks an agent session through its host's hooks, for a local vault or a team server."""
