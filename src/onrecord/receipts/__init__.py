"""Checks and renders receipts, whoever made them. `vault.receipts` builds our own."""
