"""Turns a request for a task into a `PendingTask`, or refuses it."""
