"""Finds credentials in a file that is about to be shared.

Files are full of examples, so a value counts only if it also looks random.
"""

import re

MAX_BYTES = 1024 * 1024
"""A larger file is data or a bundle, and is not read."""

_PRIVATE_KEY = re.compile(rb"PRIVATE KEY-----(?:\s|\\[rn])+[A-Za-z0-9+/]{40}")
_TOKEN = re.compile(
    rb"\b(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|npm_|hf_)"
    rb"([\w-]{20,300})|\bAKIA([A-Z0-9]{16})\b"
)
_ASSIGNMENT = re.compile(
    rb"""(?:(?<!publickey)token|secret|password|(?:api|access|private|secret)[-_]?key)
    ["']?[ ]{0,8}[:=][ ]{0,8}["']?([\w+/=-]{16,300})(?=["'\s,;]|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_URL_PASSWORD = re.compile(rb"://[\w.-]{1,64}:([\w+=%-]{12,300})@")
_EXAMPLE = re.compile(
    rb"your|example|sample|placeholder|change|dummy|fake|test|xxxx|\.\.\.",
    re.IGNORECASE,
)


def first_line_with_one(path: str, content: bytes) -> int | None:
    """Return the number of the first line that probably holds a credential."""
    if len(content) > MAX_BYTES or b"\0" in content:
        return None
    offsets = [found.start() for found in _PRIVATE_KEY.finditer(content)]
    is_prose = path.lower().endswith((".md", ".mdx", ".rst"))
    for pattern in [_TOKEN] if is_prose else [_TOKEN, _ASSIGNMENT, _URL_PASSWORD]:
        for found in pattern.finditer(content):
            value = found[found.lastindex or 0]
            if _looks_random(value, is_prefixed=pattern is _TOKEN):
                offsets.append(found.start())
                break
    return content.count(b"\n", 0, min(offsets)) + 1 if offsets else None


def _looks_random(value: bytes, *, is_prefixed: bool) -> bool:
    """A name in code has few digits, and a token after a known prefix has a long word."""
    if _EXAMPLE.search(value):
        return False
    if is_prefixed and re.search(rb"[A-Za-z0-9]{16}", value):
        return True
    return len(re.findall(rb"\d", value)) >= 4 and not value.isdigit()
