"""Finds records, passes them through the recall gate, and logs each read."""
