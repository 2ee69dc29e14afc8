"""Turns protocol artifacts into Python packages. Private to the command line."""
