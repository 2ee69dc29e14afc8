"""Projects that are built once, and mounted read-only in many sessions."""
