"""Moves memory between the vault and other tools' files."""
