"""Edits other programs' settings in place, changing only onrecord's own entries."""
