"""Scripts that run inside the sandbox, with only the standard library."""
