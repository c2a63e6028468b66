"""One reader for each host's logs."""
