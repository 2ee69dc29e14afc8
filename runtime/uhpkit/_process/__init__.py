"""The entry points of the commands that run a server or a worker, or open a store."""
