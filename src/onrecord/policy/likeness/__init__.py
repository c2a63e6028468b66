"""Whether records repeat, reword or contradict each other."""
