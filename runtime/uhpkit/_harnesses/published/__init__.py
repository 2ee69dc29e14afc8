"""The harnesses that an operator declares in the settings, for every principal.

A server holds them in memory and serves what its own settings say. So replicas never
contend over one, and a worker is sent the configuration that a task was accepted with.
"""
