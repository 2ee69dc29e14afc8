"""Runs a harness, or a whole server on loopback, in a test."""

from uhpkit._testing import Server, run, run_async

__all__ = ["Server", "run", "run_async"]
