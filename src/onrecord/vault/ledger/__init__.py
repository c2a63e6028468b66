"""The chains and keys: appending, checking, verifying and merging."""
