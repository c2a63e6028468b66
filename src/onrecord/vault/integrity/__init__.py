"""Verifies, rebuilds and replicates the ledger, and manages trusted keys."""
