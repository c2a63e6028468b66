"""A session as a host's hooks report it, with a local vault or a team server behind it."""
