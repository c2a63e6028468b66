"""Decides whether a sentence may be shown unasked, by where its values and words came from."""
