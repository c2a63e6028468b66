"""Whether a claim still holds: its age, the shared state and the files that it cites."""
