"""Parsers of JSON and YAML that keep the place of each value, for diagnostics."""
