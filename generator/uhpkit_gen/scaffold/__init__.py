"""Starts a new server project from the templates, for `uhpkit new`."""

from uhpkit_gen.scaffold.project import HARNESSES, Variant, create_project

__all__ = ["HARNESSES", "Variant", "create_project"]
