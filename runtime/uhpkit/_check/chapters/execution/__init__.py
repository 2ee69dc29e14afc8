"""The chapters on running a task: its response, its stream, stopping and repeating it."""
