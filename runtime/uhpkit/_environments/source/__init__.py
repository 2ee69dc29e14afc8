"""An environment's source files: storing them, and importing archives and repositories."""
