"""The web console, in which the owner views and manages memory."""
