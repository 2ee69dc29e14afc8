"""Tells a virtual environment, which may have any name, from other folders."""

VIRTUAL_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
"""A folder with one of these in it is Python's or conda's environment."""
