"""Persistence behind one interface. A store saves and finds data, and applies no policy."""
