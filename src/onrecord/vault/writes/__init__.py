"""How text enters the ledger, and the owner's decisions on it."""
