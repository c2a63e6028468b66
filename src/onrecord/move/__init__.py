"""Moves a vault between a folder and PostgreSQL."""
