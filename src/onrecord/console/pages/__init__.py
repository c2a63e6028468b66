"""The console's views, each of which parses a request, calls the vault and renders."""
