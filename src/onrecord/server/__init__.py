"""The team server: the doors for agents, hooks and owners over HTTP. It keeps no state."""
