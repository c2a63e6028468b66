"""The entry point for MCP clients. It holds only a `Session`, and so has no owner's rights."""
