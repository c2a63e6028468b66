"""Atomic writes, locks, bounded reads and text decoding."""
