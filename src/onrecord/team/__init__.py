"""Implements a team server's tokens and callers, and both ends of its hook protocol."""
