"""Constant field values of a Pluribus memory provenance receipt."""

SCHEMA = "pluribus.memory_provenance_authority_receipt.v1"
SAFE = "safe_to_continue"
# The value of our own `issuer` field. Only such a receipt can be checked against a ledger.
ISSUER = "onrecord"
