"""Turns texts and queries into terms, and orders what a store matches."""
