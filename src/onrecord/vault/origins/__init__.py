"""Where destinations and words came from: in one session, in the project, and in the ledger."""
