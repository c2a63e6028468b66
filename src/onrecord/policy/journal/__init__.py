"""What a turn leaves in the journal, and which later entry settles an earlier one."""
