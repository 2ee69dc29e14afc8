r"""Lists the characters that a pattern's `\p{...}` stands for, from Python's Unicode tables."""

import sys
import unicodedata
from functools import cache
from itertools import groupby
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]
"""The first and last code point of a run."""

_WHOLE_RANGES = {"Any": (0, sys.maxunicode), "ASCII": (0, 0x7F)}
_LONG_NAMES = {
    "Letter": "L",
    "Cased_Letter": "LC",
    "Uppercase_Letter": "Lu",
    "Lowercase_Letter": "Ll",
    "Titlecase_Letter": "Lt",
    "Modifier_Letter": "Lm",
    "Other_Letter": "Lo",
    "Mark": "M",
    "Nonspacing_Mark": "Mn",
    "Number": "N",
    "Decimal_Number": "Nd",
    "digit": "Nd",
    "Punctuation": "P",
    "punct": "P",
    "Symbol": "S",
    "Currency_Symbol": "Sc",
    "Math_Symbol": "Sm",
    "Separator": "Z",
    "Space_Separator": "Zs",
    "Other": "C",
    "Control": "Cc",
    "cntrl": "Cc",
    "Format": "Cf",
}


@cache
def spans_of(name: str) -> tuple[Span, ...]:
    """The characters of a general category, such as `Lu`. Raise ValueError for others."""
    if name in _WHOLE_RANGES:
        return (_WHOLE_RANGES[name],)
    value = name.removeprefix("General_Category=").removeprefix("gc=")
    short = _LONG_NAMES.get(value, value)
    prefixes = ("Lu", "Ll", "Lt") if short == "LC" else (short,)
    spans: list[Span] = []
    for category, (first, last) in _runs() if short else ():
        if category.startswith(prefixes):
            is_adjacent = bool(spans) and spans[-1][1] + 1 == first
            spans.append((spans.pop()[0] if is_adjacent else first, last))
    if not spans:
        raise ValueError(
            f"of Unicode properties only general categories are known, and not {name!r}; "
            "list the characters"
        )
    return tuple(spans)


@cache
def _runs() -> list[tuple[str, Span]]:
    """All code points, in runs that share a category."""
    runs = []
    first = 0
    categories = map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))
    for category, run in groupby(categories):
        following = first + len(list(run))
        runs.append((category, (first, following - 1)))
        first = following
    return runs
