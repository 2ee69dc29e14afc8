"""Makes a caller's file names safe to use on disk and in archives."""

import re
from pathlib import PurePosixPath

_MAX_NAME_BYTES = 200
_MAX_SUFFIX_LENGTH = 10  # In characters, of up to 4 bytes each.


def plain(name: str) -> str:
    """Return a name that can only be a file directly inside a folder (FILE-8)."""
    last = re.split(r"[/\\]", name)[-1]
    printable = "".join(each if each.isprintable() else "_" for each in last).strip()
    if len(printable.encode()) > _MAX_NAME_BYTES:
        suffix = PurePosixPath(printable).suffix[:_MAX_SUFFIX_LENGTH]
        start = printable.encode()[: _MAX_NAME_BYTES - 4 * _MAX_SUFFIX_LENGTH]
        printable = start.decode(errors="ignore") + suffix
    return printable if printable.strip(".") else "file"


def distinct(names: list[str]) -> list[str]:
    """Return the names, numbered where one is a repeat or is the folder of another."""
    counts = {str(up): 1 for name in names for up in PurePosixPath(name).parents[:-1]}
    result = []
    for name in names:
        path = PurePosixPath(name)
        candidate = name
        while candidate in counts:
            counts[name] += 1
            candidate = str(path.with_stem(f"{path.stem}-{counts[name]}"))
        counts[candidate] = 1
        result.append(candidate)
    return result
