"""YAML text as a tree of nodes with positions, typed by the core schema of YAML 1.2."""

import re
from typing import Any

from yaml import AliasEvent, MarkedYAMLError, YAMLError
from yaml.composer import Composer
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import BaseResolver

from uhpkit_gen.problems import SpecError

MAX_DEPTH = 64
TOO_DEEP = f"nests deeper than the limit of {MAX_DEPTH}; flatten it with $ref"
TAG_PREFIX = "tag:yaml.org,2002:"

_PLAIN_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+|0o[0-7]+|0x[\da-fA-F]+",
    "float": r"[-+]?((\.\d+|\d+\.?\d*)([eE][-+]?\d+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
    "merge": "<<",
}


class _Composer(Composer, CParser, BaseResolver):
    """libyaml parses, for speed. Its own composer would recurse without a limit."""

    def __init__(self, name: str, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        BaseResolver.__init__(self)
        self._name, self._depth = name, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if self._depth > MAX_DEPTH:
            raise SpecError(self._name, event.start_mark.line + 1, TOO_DEEP)
        if not isinstance(event, AliasEvent):
            self.anchors.pop(event.anchor, None)  # An anchor may be defined again.
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


for _kind, _pattern in _PLAIN_SCALARS.items():
    _whole = re.compile(rf"(?:{_pattern})\Z", re.ASCII)
    _Composer.add_implicit_resolver(TAG_PREFIX + _kind, _whole, None)


def compose(name: str, text: str) -> Any:
    try:
        return _Composer(name, text).get_single_node()
    except MarkedYAMLError as error:
        problem = ", ".join(filter(None, (error.context, error.problem)))
        if error.context_mark:
            problem += f" (starting on line {error.context_mark.line + 1})"
        line = error.problem_mark.line + 1 if error.problem_mark else None
        message = f"is not valid YAML: {problem}; correct the syntax"
        raise SpecError(name, line, message) from None
    except YAMLError as error:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        message = f"is not valid YAML: {str(error).splitlines()[0]}; remove it"
        raise SpecError(name, line, message) from None
