"""The pages. Each parses a request, calls the vault and renders."""
