"""Finds credentials in text and removes them."""
