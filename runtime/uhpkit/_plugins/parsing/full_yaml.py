"""Reads any frontmatter, with ruamel.yaml."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

ERRORS = (YAMLError, ValueError, LookupError, AssertionError, OverflowError)
"""What it raises for text that is not YAML."""


class _Yaml(YAML):
    def official_plug_ins(self) -> list[str]:
        return []  # Searching a folder for these adds a tenth to each parse.


def compose(block: str, max_depth: int) -> Any:
    """Return the node of a block, or None if it is empty."""
    yaml = _Yaml(typ="safe", pure=True)
    yaml.max_depth = max_depth
    yaml.composer.warn_double_anchors = False
    return yaml.compose(block)
