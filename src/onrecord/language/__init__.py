"""Splits text in any script into words and sentences, for both policy and search."""
