"""Writes a document's data as JSON, or as YAML that versions 1.1 and 1.2 read alike."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import yaml

from uhpkit_gen.errors import SpecError

# Numbers, dates and YAML's own symbols all start otherwise.
_STARTS_AS_TEXT = re.compile(r"[A-Za-z/$]")
_KEYWORDS = frozenset(["y", "n", "yes", "no", "on", "off", "true", "false", "null"])
# YAML 1.1 takes these for line breaks, and 1.2 does not.
_OTHER_BREAKS = re.compile("[\x85\u2028\u2029]")


def dumper_for(file: Path) -> Callable[[object], str]:
    """The function that writes the format that a file's suffix names."""
    match file.suffix.lower():
        case ".json":
            return _to_json
        case ".yaml" | ".yml":
            return _to_yaml
    raise SpecError(file, None, "names no format; end it in .json, .yaml or .yml")


def _to_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def _to_yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = None
    if _OTHER_BREAKS.search(text):
        style = '"'
    elif "\n" in text:
        style = "|"
    elif text.lower() in _KEYWORDS or not _STARTS_AS_TEXT.match(text):
        style = "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)
