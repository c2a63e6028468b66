"""Reads statements into who, attribute and value, to tell when a later one changes a fact."""
