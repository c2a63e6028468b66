"""UAMP, a published format and protocol for exchanging memory between tools."""
