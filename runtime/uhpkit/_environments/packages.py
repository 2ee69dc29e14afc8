"""Parses the specs with which a caller names packages, such as `moviepy==2.1.1`.

No spec can start with a dash, so none can become a program's option.
"""

import re
from typing import Literal, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from uhpkit._environments.validation import invalid_field

Manager = Literal["pip", "npm", "apt"]

_MAX_SPEC_LENGTH = 256
_NPM_WORD = r"[A-Za-z0-9][\w.-]*"
_PATTERNS = {
    "npm": re.compile(
        rf"((?:@{_NPM_WORD}/)?{_NPM_WORD})(?:@([\w^~<>=*][\w.^~<>=|*+ -]*))?", re.ASCII
    ),
    # To apt, a final dash means removal.
    "apt": re.compile(r"([a-z0-9][a-z0-9+.-]*[a-z0-9+])(?:=(\d[A-Za-z0-9.+:~-]*))?"),
}
_EXAMPLES = {"pip": "moviepy==2.1.1", "npm": "sharp@0.33.5", "apt": "ffmpeg"}


class PackageSpec(NamedTuple):
    """A package that a caller asks for."""

    text: str
    name: str
    version: str
    """The exact version that is asked for, if any."""


def parse_spec(manager: Manager, given: str, param: str) -> PackageSpec:
    """Parse a spec in a manager's own syntax, or refuse the field `param`."""
    text = given.strip()
    if text.isprintable() and len(text) <= _MAX_SPEC_LENGTH:
        spec = _parse_pip(text) if manager == "pip" else _parse_pattern(manager, text)
        if spec:
            return spec
    problem = f"must name a package in {manager}'s registry"
    raise invalid_field(param, f"{problem}, such as {_EXAMPLES[manager]}")


def _parse_pip(text: str) -> PackageSpec | None:
    try:
        wanted = Requirement(text)
    except InvalidRequirement:
        return None
    pins = [each.version for each in wanted.specifier if each.operator in ("==", "===")]
    version = pins[0] if pins and "*" not in pins[0] else ""
    return None if wanted.url else PackageSpec(text, wanted.name, version)


def _parse_pattern(manager: Manager, text: str) -> PackageSpec | None:
    match = _PATTERNS[manager].fullmatch(text)
    if not match:
        return None
    name, version = match.groups(default="")
    is_exact = manager == "apt" or re.fullmatch(r"\d+\.\d+\.\d+([-+]\S+)?", version)
    return PackageSpec(text, name, version if is_exact else "")
