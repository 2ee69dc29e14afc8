"""Opens or resumes an agent's session, and writes the prompt for it."""
