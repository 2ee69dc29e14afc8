"""Chooses the hand-written support modules to copy into a package."""

import re
from collections.abc import Iterator, Mapping
from importlib.resources import files

# Parsing every module only for its imports would add a tenth to the generator's time.
_RELATIVE_IMPORT = re.compile(
    r"^ *from \.(?P<module>[\w.]*) import (?P<names>\([^)]*\)|.*)", re.MULTILINE
)


def imported_by(generated: Mapping[str, str]) -> dict[str, str]:
    """The support modules that some generated files import, directly or not.

    Both the argument and the result are texts by their paths within the package.
    """
    available = {
        f"_support/{file.name}": file
        for file in (files("uhpkit_templates") / "support").iterdir()
        if file.name.endswith(".py")
    }
    needed: dict[str, str] = {}
    unread = list(generated.items())
    while unread:
        for path in _imported_paths(*unread.pop()):
            if path in available and path not in needed:
                needed[path] = available[path].read_text(encoding="utf-8")
                unread.append((path, needed[path]))
    return needed


def _imported_paths(importer: str, source: str) -> Iterator[str]:
    """Every path that a file's imports from its own folder might stand for."""
    folder = importer.split("/")[:-1]
    for statement in _RELATIVE_IMPORT.finditer(source):
        module = folder + re.findall(r"\w+", statement["module"])
        for length in range(1, len(module) + 1):
            yield "/".join([*module[:length], "__init__.py"])
        yield "/".join(module) + ".py"
        for name in re.findall(r"\w+", statement["names"]):
            yield "/".join([*module, f"{name}.py"])
