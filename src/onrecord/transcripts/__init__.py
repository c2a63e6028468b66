"""Imports earlier sessions from the hosts' logs."""
