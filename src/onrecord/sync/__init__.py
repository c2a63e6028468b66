"""Sync between one person's devices, through a folder that nobody needs to trust."""
