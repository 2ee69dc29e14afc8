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
_NOT_A_SECRET = re.compile(
    r"\$\{|\{\{|<[^<>]*>|^(true|false|none|null|\d{0,4})$", re.IGNORECASE
)
_MEMBER = re.compile(r'"([^"\\]{1,200})"\s*:\s*"((?:[^"\\\n]|\\.)*)')
# A secret's name and its value in broken JSON, an option, an assignment or a query.
_LOOSE_PAIR = re.compile(
    rf"""(?<![\w.-])(?=[\w.-]*?(?:{_NAME}))(?=([\w.-]++))
    (?: (?=-)\1(?:",\s*+|[ ]++(?!-)) | \1["']?\s*+[:=][\s\[]*+ | \1"\s*+(?=") )
    (?: "((?:[^"\\\n]|\\.)*+) | '([^'\n]*+) | ([^\s"',&{{}}\[\]]++(?!\{{)) )""",
    re.IGNORECASE | re.VERBOSE,
)
_URL_USER = re.compile(r'(?<=://)[^/@\s"]++(?=@)')


def is_likely(name: str, value: str) -> bool:
    """Whether a header or a variable probably holds a secret."""
    if _SECRET_VALUE.search(value):
        return True
    is_named = _SECRET_NAME.search(name) and not _HARMLESS_NAME.search(name)
    return bool(is_named) and not _NOT_A_SECRET.search(value)


def mask(text: str) -> str:
    """Replace the secrets in a file's text with as many stars. It need not be valid JSON."""

    def star(found: re.Match[str]) -> str:
        name, value = found[1], found[found.lastindex or 0]
        if not is_likely(name, value):
            return found[0]
        return found[0].removesuffix(value) + "*" * len(value)

    text = _LOOSE_PAIR.sub(star, _MEMBER.sub(star, text))
    for pattern in (_SECRET_VALUE, _URL_USER):
        text = pattern.sub(lambda found: "*" * len(found[0]), text)
    return text
