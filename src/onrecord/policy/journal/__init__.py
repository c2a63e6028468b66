"""Builds a turn's journal entry, and detects when a later entry resolves an earlier one."""
