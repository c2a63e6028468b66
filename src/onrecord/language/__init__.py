"""Words and sentences in the scripts that people write, shared by policy and search."""
