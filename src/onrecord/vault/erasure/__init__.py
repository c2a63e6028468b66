"""Forgetting: the records, what was made from them, and what keeps them out."""
