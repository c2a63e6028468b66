"""The folders in which agents work."""
