"""Parses PowerShell, as far as is needed to find its commands and what their arguments are."""
