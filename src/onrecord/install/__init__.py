"""Plugs onrecord into the agent hosts on this machine, and checks each link."""
