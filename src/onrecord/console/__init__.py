"""The web pages on which the owner sees and governs memory."""
