"""Makes ASCII identifiers of the names in a document, and keeps them apart."""

import keyword
import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+")


def snake_case(text: str, fallback: str = "field") -> str:
    """Write a name in snake case. One that cannot start a name gets `fallback` first."""
    name = "_".join(_words(text)).lower()
    return name if name[:1].isalpha() else f"{fallback}_{name}".rstrip("_")


def pascal_case(text: str) -> str:
    """Write part of a name in Pascal case. It may be empty or start with a digit."""
    return "".join(word[0].upper() + word[1:] for word in _words(text))


def class_name(text: str) -> str:
    """Write a whole name in Pascal case."""
    name = pascal_case(text)
    return name if name[:1].isalpha() else f"Schema{name}"


def _words(text: str) -> list[str]:
    plain = ""
    for character in unicodedata.normalize("NFKD", text):
        if character.isascii():
            plain += character
        elif not unicodedata.combining(character):
            plain += f" u{ord(character):x} " if character.isalnum() else " "
    return _WORD.findall(plain)


class NameScope:
    """Hands out names that collide with no keyword, reserved name or earlier name."""

    def __init__(self, reserved: Iterable[str], suffix: str = "_") -> None:
        self._taken = {*keyword.kwlist, *reserved}
        self._suffix = suffix

    def claim(self, name: str) -> str:
        """Take a name, with the suffix added until it is free."""
        while name in self._taken:
            name += self._suffix
        self._taken.add(name)
        return name

    def claim_all(self, wanted: dict[str, str]) -> dict[str, str]:
        """Take a name for each key. A key that is itself the wanted name goes first."""
        order = sorted(
            wanted, key=lambda key: (key != wanted[key] or key in self._taken, key)
        )
        given = {key: self.claim(wanted[key]) for key in order}
        return {key: given[key] for key in wanted}
