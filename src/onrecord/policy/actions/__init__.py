"""What a tool call would do, and whether memory is a basis for it."""
