"""The code that needs torch."""
