"""Text files under /memories whose every version is a record, for a model to read and edit."""
