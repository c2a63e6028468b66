"""Traces where destinations and words came from: the session, the project or the ledger."""
