"""Whether a sentence may be shown unasked, judged by where its values and words came from."""
