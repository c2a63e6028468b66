"""Erases records and what was made from them, and keeps them from coming back."""
