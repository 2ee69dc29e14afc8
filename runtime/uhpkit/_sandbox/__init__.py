"""Runs programs where they see only what they are given."""
