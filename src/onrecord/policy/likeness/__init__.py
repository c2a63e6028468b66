"""Detects records that repeat, reword or contradict each other."""
