"""Builds, which make a version from an environment's source and declared packages."""
