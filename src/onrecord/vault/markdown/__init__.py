"""The Markdown form of packs, which `forget` must be able to rewrite."""
