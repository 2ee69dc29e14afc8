"""Finds the reasons why a server's bundled program would not start."""

import re
from collections.abc import Iterator, Sequence

from uhpkit._plugins import trees
from uhpkit._plugins.trees import PackageTree

_FIRST_LINE_BYTES = 512
_FOR_WINDOWS = (".bat", ".cmd", ".exe", ".ps1")
_INTERPRETER = re.compile(r"node|bun|deno|python[\d.]*|ruby|bash|sh")
_SCRIPT = re.compile(r"(\$\{PLUGIN_ROOT\}/)?(\.?[\w./-]+\.(?:[cm]?js|ts|py|rb|sh|jar))")


def obstacle(tree: PackageTree, path: str) -> tuple[str, str] | None:
    """Return why a file cannot be started, with a hint, if there is a reason."""
    if path.lower().endswith(_FOR_WINDOWS):
        return None
    try:
        start = tree.read(path, _FIRST_LINE_BYTES)
    except OSError as error:
        return f"cannot be read: {error.strerror}", "Check its permissions."
    if start.startswith(b"\xef\xbb\xbf#!"):
        return "has a byte order mark before its #! line", "Save it without the mark."
    if re.match(rb"#![^\n]*\r\n", start):
        return "has CRLF line ends, so Linux cannot start it", "Save it with LF."
    is_startable = start.startswith(b"#!") or b"\0" in start
    if not tree.is_executable(path):
        also = "" if is_startable else ", and start it with a #! line"
        return "is not executable", f"Run 'chmod +x' on it{also}."
    if not is_startable:
        return "is a script with no #! line", "Start it with one, such as #!/bin/sh."
    return None


def missing_scripts(
    tree: PackageTree, command: str, args: Sequence[object], cwd: str
) -> Iterator[tuple[int, str]]:
    """Yield each bundled script that is named and not there, after its argument's index."""
    for index, argument in enumerate(args):
        found = _SCRIPT.fullmatch(str(argument))
        if not found or found[2].startswith("/"):
            continue
        # A relative path is surely the package's only as an interpreter's first argument.
        is_run = index == 0 and _INTERPRETER.fullmatch(command)
        is_bundled = found[1] or (is_run and cwd in ("./", "${PLUGIN_ROOT}"))
        if is_bundled and trees.leads_nowhere(tree, found[2]):
            yield index, found[2].removeprefix("./")
