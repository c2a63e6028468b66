"""The store for one person's machine: two SQLite databases in the vault's folder."""
