"""Sends the prompt, and translates what the agent reports until it answers."""
