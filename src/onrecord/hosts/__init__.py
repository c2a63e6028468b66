"""The entry point for hooks, with one module per host to parse payloads and build replies."""
