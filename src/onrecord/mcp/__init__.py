"""The door for MCP clients. It holds a `Session`, and so nothing of the owner's."""
