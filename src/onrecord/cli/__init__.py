"""The command line. A command parses, calls a handle and renders; it decides nothing."""
