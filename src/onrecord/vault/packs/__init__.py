"""Loads, indexes, describes and consolidates packs."""
