"""What a task leaves on disk: finding it, storing it once, and releasing it."""
