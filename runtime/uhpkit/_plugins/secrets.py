"""Recognises likely credentials, to warn of them and to keep them out of reports."""

import re

_NAME = (
    r"auth|token|secret|passw|credential|cookie|api[-_]?key|(?:access|private)[-_]?key"
)
_SECRET_NAME = re.compile(_NAME, re.IGNORECASE)
_HARMLESS_NAME = re.compile(
    r"author(?!iz)|[-_](url|uri|path|file|dir|mode|type|method|limit|endpoint)$|tokens$",
    re.IGNORECASE,
)
_SECRET_VALUE = re.compile(
    r"\b(?:sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|eyJ)[\w.-]{12,}"
    r"|\b(?:Bearer|Basic) [\w.+/=~-]{6,}|PRIVATE KEY-----|://[^/@\s:]+:[^/@\s]+@"
)
_STAND_IN = re.compile(
    r"\$\{|\{\{|<[^<>]*>|^(true|false|none|null|\d{0,4})$", re.IGNORECASE
)
_MEMBER = re.compile(r'"([^"\\]{1,200})"\s*:\s*"((?:[^"\\\n]|\\.)*)')


def is_likely(name: str, value: str) -> bool:
    if _SECRET_VALUE.search(value):
        return True
    is_named = _SECRET_NAME.search(name) and not _HARMLESS_NAME.search(name)
    return bool(is_named) and not _STAND_IN.search(value)


def masked(text: str) -> str:
    """JSON text of the same length with its secrets starred. It need not be valid."""

    def star(found: re.Match[str]) -> str:
        hide = is_likely(found[1], found[2])
        return (
            found[0][: found.start(2) - found.start()] + "*" * len(found[2])
            if hide
            else found[0]
        )

    return _SECRET_VALUE.sub(lambda found: "*" * len(found[0]), _MEMBER.sub(star, text))
