"""Checks of the Memories sub-protocol."""
