"""What a session's prompts and sightings say about a note."""
