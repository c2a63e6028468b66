"""The shared state, as far as the vault's records depend on it."""
