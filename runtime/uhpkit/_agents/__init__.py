"""Harnesses that run another program."""
