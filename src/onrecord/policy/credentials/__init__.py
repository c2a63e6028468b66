"""Rule W4: finding credentials, and taking them out."""
