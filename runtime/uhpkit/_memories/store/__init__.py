"""The steps that keep the server's own part of Memories, whichever provider has the records."""
