"""What a team server does for callers on other machines. It reads no file on their word."""
