"""Judges whether a record in use still holds."""
