"""Writes text to the ledger, and records the owner's decisions on it."""
