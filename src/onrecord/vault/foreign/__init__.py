"""Records that cross to or from another format: staging them, and their names outside."""
