"""Python names for the names in a document. They are always plain ASCII."""

import keyword
import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+")

# A class member with one of these names would hide a type from later annotations.
HINT_NAMES = frozenset(("bool", "dict", "float", "int", "list", "str"))


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text)
    plain = "".join(
        each if each.isascii() else f" u{ord(each):x} " if each.isalnum() else " "
        for each in letters
        if not unicodedata.combining(each)
    )
    return _WORD.findall(plain)


def snake(text: str, filler: str = "field") -> str:
    name = "_".join(_words(text)).lower()
    return name if name[:1].isalpha() else f"{filler}_{name}".rstrip("_")


def pascal(text: str) -> str:
    """May be empty or start with a digit, as it is often only part of a name."""
    return "".join(word[0].upper() + word[1:] for word in _words(text))


def class_name(text: str) -> str:
    name = pascal(text)
    return name if name[:1].isalpha() else f"Schema{name}"


class Scope:
    """Hands out names that collide with no keyword and no earlier name."""

    def __init__(self, reserved: Iterable[str] = (), suffix: str = "_") -> None:
        self._taken = {*keyword.kwlist, *reserved}
        self._suffix = suffix

    def claim(self, name: str) -> str:
        while name in self._taken:
            name += self._suffix
        self._taken.add(name)
        return name

    def claim_all(self, wanted: dict[str, str]) -> dict[str, str]:
        """Name several things; one that is already spelled as Python keeps its name."""
        order = sorted(
            wanted, key=lambda key: (key != wanted[key] or key in self._taken, key)
        )
        given = {key: self.claim(wanted[key]) for key in order}
        return {key: given[key] for key in wanted}
