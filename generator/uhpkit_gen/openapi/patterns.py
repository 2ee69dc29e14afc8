"""Translates ECMA-262 patterns, which JSON Schema uses, to Python's dialect."""

import re
import warnings
from collections.abc import Sequence
from functools import cache

from uhpkit_gen.openapi.unicode_properties import Span, spans_of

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
_SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_SET = r"\\[dDwWsS]|\\[pP]\{[^}]*\}"
_ESCAPE = rf"{_SURROGATE_PAIR}|{_SET}|\\u\{{[0-9a-fA-F]+\}}|\\c[a-zA-Z]|\\k<\w+>|\\."
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|.", re.DOTALL)
_CLASS_TOKEN = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_IS_SET = re.compile(_SET).fullmatch


def _character(code: int) -> str:
    if code < 0x80 and chr(code).isalnum():
        return chr(code)
    return rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}"


def _ranges(token: str) -> str:
    r"""The inside of a character class for `\d`, `\w`, `\s`, `\p` or a negation of one."""
    letter = token[1]
    spans = spans_of(token[3:-1]) if letter in "pP" else _CLASSES[letter.lower()]
    return "".join(
        _character(first) + (f"-{_character(last)}" if last > first else "")
        for first, last in (_complement(spans) if letter.isupper() else spans)
    )


def _complement(spans: Sequence[Span]) -> list[Span]:
    starts = [0, *(last + 1 for _, last in spans)]
    ends = [*(first - 1 for first, _ in spans), 0x10FFFF]
    return [(a, b) for a, b in zip(starts, ends, strict=True) if a <= b]


def _translate_escape(token: str, *, in_class: bool) -> str:
    letter = token[1]
    if _IS_SET(token):
        return _ranges(token) if in_class else _class(_ranges(token))
    if re.fullmatch(_SURROGATE_PAIR, token):
        pair = bytes.fromhex(token.replace(r"\u", ""))
        return _character(ord(pair.decode("utf-16-be")))
    if token.startswith(r"\u{"):
        return _character(int(token[3:-1], 16))
    if letter == "c" and len(token) == 3:
        return _character(ord(token[2]) % 32)
    return f"(?P={token[3:-1]})" if token.startswith(r"\k<") else token


def _translate_class(written: str) -> str:
    negation = "^" if written.startswith("[^") else ""
    tokens = _CLASS_TOKEN.findall(written[1 + len(negation) : -1])
    inside = ""
    while tokens:
        first = tokens.pop(0)
        is_last_hyphen = first == "-" and not tokens and not inside.endswith("-")
        inside += first if is_last_hyphen else _translate_in_class(first)
        if len(tokens) > 1 and tokens[0] == "-":
            _, last = tokens.pop(0), tokens.pop(0)
            # Beside a set, as in `[\w-.]`, a hyphen is only itself.
            inside += r"\-" if _IS_SET(first) or _IS_SET(last) else "-"
            inside += _translate_in_class(last)
    return _class(inside, negation)


def _class(inside: str, negation: str = "") -> str:
    return f"[{negation}{inside}]" if inside else _OUTSIDE_CLASS[f"[{negation}]"]


def _translate_in_class(token: str) -> str:
    if len(token) > 1:
        return _translate_escape(token, in_class=True)
    return f"\\{token}" if token in "[&|~-" else token


def _translate_outside_class(found: re.Match[str]) -> str:
    token = found[0]
    if token in _OUTSIDE_CLASS or len(token) == 1:
        return _OUTSIDE_CLASS.get(token, token)
    if token.startswith("["):
        return _translate_class(token)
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
