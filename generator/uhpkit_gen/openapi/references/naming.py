"""Names the components that come from other files, whatever order they were found in."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count, groupby
from pathlib import Path

from uhpkit_gen.openapi.documents import NodePath

_FILE_ENDING = re.compile(r"(\.schema)?\.(json|ya?ml)$", re.IGNORECASE)
_CONTAINERS = ("components", "schemas", "$defs", "definitions", "properties")


def candidates(file: Path, path: NodePath) -> list[str]:
    """The names for a value in a file: its own, and then with more and more of its way."""
    folders = [each for each in file.parent.parts if each != ".."]
    steps = [step for step in path[:-1] if step not in _CONTAINERS] + list(path[-1:])
    words = [
        _clean(str(w)) for w in (*folders, _FILE_ENDING.sub("", file.name), *steps)
    ]
    names = ["_".join(words[start:]) for start in reversed(range(len(words)))]
    # An index says nothing by itself.
    return names[1:] if path and isinstance(path[-1], int) else names


def choose(wishes: Sequence[list[str]], taken: Iterable[str]) -> list[str]:
    """Choose a name from each list of candidates, so that no two make one class name.

    Of those that want the same name, one that lies nearer than all the others gets it.
    """
    used = set(map(_spelling, taken))
    chosen: dict[int, str] = {}
    waiting = sorted(range(len(wishes)), key=lambda i: (len(wishes[i]), wishes[i]))
    for choice in range(max(map(len, wishes), default=0)):
        wanted = {
            i: _spelling(wishes[i][choice]) for i in waiting if wishes[i][choice:]
        }
        for spelling, group in groupby(
            sorted(wanted, key=wanted.__getitem__), wanted.get
        ):
            nearest, *rivals = group
            is_tie = rivals and len(wishes[rivals[0]]) == len(wishes[nearest])
            if spelling not in used and not is_tie:
                chosen[nearest] = wishes[nearest][choice]
                used.add(wanted[nearest])
        waiting = [index for index in waiting if index not in chosen]
    numbers = count(2)
    for index in waiting:
        name = wishes[index][-1]
        while _spelling(name) in used:
            name = f"{wishes[index][-1]}{next(numbers)}"
        chosen[index] = name
        used.add(_spelling(name))
    return [chosen[index] for index in range(len(wishes))]


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _clean(text: str) -> str:
    """Keep to the characters that OpenAPI allows in a component's name."""
    plain = "".join(
        f"u{ord(each):x}" if each.isalnum() and not each.isascii() else each
        for each in unicodedata.normalize("NFKD", text)
        if not unicodedata.combining(each)
    )
    return re.sub(r"[^a-zA-Z0-9._-]+", "_", plain).strip("_") or "_"
