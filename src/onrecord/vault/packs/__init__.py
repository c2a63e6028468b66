"""Packs: rights, loading, exports and consolidation."""
