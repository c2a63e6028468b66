"""The owner's browsing, review, removal and settings, for the console and the commands."""
