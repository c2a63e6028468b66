"""Exports packs as Markdown, and imports the edits that were made to them."""
