"""Builds a task's events and response, and holds them for readers."""
