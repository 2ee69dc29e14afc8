"""Who sent a request, and whether they may make it."""
