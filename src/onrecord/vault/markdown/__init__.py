"""Packs as Markdown files: export, import and refresh."""
