"""Syncs one person's devices through a shared folder, which need not be trusted."""
