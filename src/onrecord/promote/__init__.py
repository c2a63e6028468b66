"""Moves a pack into a language model, and answers questions from whichever tier it has."""
