"""Packs as Markdown files, which people and any agent can read."""
