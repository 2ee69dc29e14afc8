"""Runs tasks: from an accepted request to committed events and artifacts."""
