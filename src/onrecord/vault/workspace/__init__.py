"""Identifies projects and work trees, and tracks what agents have done to their files."""
