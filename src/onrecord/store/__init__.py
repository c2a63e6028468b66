"""Persistence behind one interface. A store keeps and finds; it decides nothing."""
