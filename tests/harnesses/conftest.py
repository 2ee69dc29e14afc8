"""A second caller, and a look into the store."""

from tests.memories.conftest import guest, query

__all__ = ["guest", "query"]
