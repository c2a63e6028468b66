"""How records are found, judged and handed over."""
