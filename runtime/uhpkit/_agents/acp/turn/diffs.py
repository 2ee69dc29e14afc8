"""Shows an edit that an agent reports as its old and new text."""

import difflib
import io
from collections.abc import Iterator, Sequence
from itertools import islice

_CONTEXT_LINES = 3
# Matching lines takes more than linear time, and this runs on the event loop.
_MAX_MATCHED_LINES = 500


def unified(path: str, old: str | None, new: str) -> str:
    """Return a unified diff, with no line numbers, as an agent's texts may be excerpts."""
    before, after = _lines(old or ""), _lines(new)
    start = max(_common_length(before, after) - _CONTEXT_LINES, 0)
    before, after = before[start:], after[start:]
    end = max(_common_length(before[::-1], after[::-1]) - _CONTEXT_LINES, 0)
    before, after = before[: len(before) - end], after[: len(after) - end]
    heading = [f"--- {'/dev/null' if old is None else path}", f"+++ {path}"]
    return "\n".join([*heading, *_hunks(before, after)])


def _lines(text: str) -> list[str]:
    # Not `splitlines`, which also breaks at a form feed and the like.
    return [line.removesuffix("\n") for line in io.StringIO(text, newline="\n")]


def _common_length(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))


def _hunks(before: Sequence[str], after: Sequence[str]) -> Iterator[str]:
    if max(len(before), len(after)) > _MAX_MATCHED_LINES:
        yield "@@"
        yield from (f"-{line}" for line in before)
        yield from (f"+{line}" for line in after)
    else:
        lines = difflib.unified_diff(before, after, n=_CONTEXT_LINES, lineterm="")
        for line in islice(lines, 2, None):  # Past its heading.
            yield "@@" if line.startswith("@@") else line
