"""One module for each command. Each has a `command`, and is imported on use."""
