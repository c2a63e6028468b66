"""Connects the agent hosts on this machine to onrecord, and checks each connection."""
