"""The format of packs as Markdown files, which people and any agent can read."""
