"""Edits other programs' settings in place, leaving all that is not ours as it was."""
