"""The in-memory search index, and the models that fill it."""
