"""Translates ECMA-262 patterns, which JSON Schema uses, to Python's dialect."""

import re
import warnings
from functools import cache

_SPACES = (
    (0x09, 0x0D),
    (0x20, 0x20),
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
    (0xFEFF, 0xFEFF),
)
# Python's own \d and \w take in every script, and its \s differs at the edges.
_CLASSES = {
    "d": ((0x30, 0x39),),
    "w": ((0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)),
    "s": _SPACES,
}
_OUTSIDE_CLASS = {
    "$": r"\Z",  # Python's `$` also matches before a final newline.
    ".": r"[^\n\r\u2028\u2029]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?!(?a:\b))",
    "[]": "(?!)",
    "[^]": "(?s:.)",
}
_ESCAPE = r"\\u\{[0-9a-fA-F]+\}|\\c[a-zA-Z]|\\k<\w+>|\\."
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|.", re.DOTALL)
_CLASS_TOKEN = re.compile(rf"{_ESCAPE}|.", re.DOTALL)


def _character(code: int) -> str:
    if code < 0x80 and chr(code).isalnum():
        return chr(code)
    return rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}"


def _ranges(letter: str) -> str:
    r"""The inside of a character class for `\d`, `\w`, `\s` or a negation of one."""
    spans = list(_CLASSES[letter.lower()])
    if letter.isupper():
        starts = [0, *(last + 1 for _, last in spans)]
        ends = [*(first - 1 for first, _ in spans), 0x10FFFF]
        spans = list(zip(starts, ends, strict=True))
    return "".join(
        _character(first) + (f"-{_character(last)}" if last > first else "")
        for first, last in spans
    )


def _translate_escape(token: str, *, in_class: bool) -> str:
    letter = token[1]
    if letter.lower() in _CLASSES:
        return _ranges(letter) if in_class else f"[{_ranges(letter)}]"
    if letter in "pP":
        raise ValueError("Unicode properties are not supported; list the characters")
    if token.startswith(r"\u{"):
        return _character(int(token[3:-1], 16))
    if letter == "c" and len(token) == 3:
        return _character(ord(token[2]) % 32)
    return f"(?P={token[3:-1]})" if token.startswith(r"\k<") else token


def _translate_in_class(found: re.Match[str]) -> str:
    token = found[0]
    if len(token) > 1:
        return _translate_escape(token, in_class=True)
    return f"\\{token}" if token in "[&|~" else token


def _translate_outside_class(found: re.Match[str]) -> str:
    token = found[0]
    if token in _OUTSIDE_CLASS or len(token) == 1:
        return _OUTSIDE_CLASS.get(token, token)
    if token.startswith("["):
        return f"[{_CLASS_TOKEN.sub(_translate_in_class, token[1:-1])}]"
    return "(?P<" if token == "(?<" else _translate_escape(token, in_class=False)


@cache
def to_python(pattern: str) -> str:
    """Translate a pattern, or raise ValueError if Python cannot match it faithfully."""
    translated = _TOKEN.sub(_translate_outside_class, pattern)
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(translated)
    except (re.error, Warning, OverflowError) as error:
        raise ValueError(f"{getattr(error, 'msg', error)}; correct it") from None
    return translated
