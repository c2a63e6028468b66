"""Detects text that tries to steer the assistant."""
