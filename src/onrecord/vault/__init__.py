"""The handles, and the only code that joins policy, store and search."""
