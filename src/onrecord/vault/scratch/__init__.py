"""Private files that hold parts of turns until they are stored."""
