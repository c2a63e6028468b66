"""A laptop's side of a team server. Nothing here is imported for a local vault."""
