"""What memory shows an agent unasked, and when."""
