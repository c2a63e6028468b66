"""Checks whether a claim still holds, by its age, the shared state and the files it cites."""
