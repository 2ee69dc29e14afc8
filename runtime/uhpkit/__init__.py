"""The Python toolkit for the Unified Harness Protocol."""

from uhpkit_api.errors import UHPError

__all__ = ["UHPError"]
