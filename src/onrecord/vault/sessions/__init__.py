"""What a session has heard and seen, whether a program or a host's hooks report it."""
