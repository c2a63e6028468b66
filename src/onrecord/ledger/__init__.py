"""The ledger: appends, verifies and signs the hash-chained events of a vault."""
