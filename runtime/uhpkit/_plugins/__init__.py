"""The one plugin loader, which serves the command line and the server."""
