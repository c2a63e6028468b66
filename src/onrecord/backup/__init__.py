"""Takes a signed copy of a live vault, and restores one into a new vault."""
