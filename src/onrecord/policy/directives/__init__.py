"""Rule W1: finding text that tries to steer the assistant."""
