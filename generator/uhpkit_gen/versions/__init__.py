"""Maintains the bundled versions, for `uhpkit spec list` and `spec add`."""

from uhpkit_gen.bundle import find_checkout
from uhpkit_gen.versions.add_version import plan_addition
from uhpkit_gen.versions.listing import list_operations, list_versions

__all__ = ["find_checkout", "list_operations", "list_versions", "plan_addition"]
