"""All that needs the promote extra. Nothing in here knows of a vault."""
