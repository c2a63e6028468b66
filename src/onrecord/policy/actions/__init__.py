"""Works out what a tool call would do, and whether memory is a sound basis for it."""
