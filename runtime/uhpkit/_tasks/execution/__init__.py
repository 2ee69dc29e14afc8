"""Runs an admitted task in this process, from its launch to its ending."""
