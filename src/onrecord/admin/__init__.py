"""The owner's browsing, review, removal and settings operations, for console and CLI."""
