"""The stateless team server: HTTP entry points for agents, hooks and owners."""
