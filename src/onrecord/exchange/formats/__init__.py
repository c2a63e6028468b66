"""One reader for each format. `recognition` lists them."""
