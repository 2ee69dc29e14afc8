"""Finds an operator's program, and the paths that it needs in order to start."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uhpkit_api.errors import ArgumentError

_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".jar")
_MAX_HOPS = 16


class Program(NamedTuple):
    command: Sequence[str]
    paths: Sequence[Path]


def words(command: str | Sequence[str]) -> list[str]:
    try:
        found = shlex.split(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        raise ArgumentError(f"cannot split {command!r}: {error}") from None
    if not (found and found[0]) or any("\0" in each for each in found):
        raise ArgumentError(f"{command!r} is not a command")
    return found


def find(command: str | Sequence[str], hint: str = "") -> Program:
    """Programs start in a workspace, so what is named from here is made absolute."""
    name, *arguments = words(command)
    if not (program := shutil.which(os.path.expanduser(name))):
        problem = "is not executable" if os.path.isfile(name) else "was not found"
        hint = hint or "install it, or give its full path"
        raise ArgumentError(f"the program {name!r} {problem}; {hint}")
    files = [Path(os.path.abspath(program))]
    for index, argument in enumerate(arguments):
        if _is_script(argument):
            files.append(Path(os.path.abspath(argument)))
            arguments[index] = str(files[-1])
    paths = [path for file in files for path in needs(file)]
    return Program([str(files[0]), *arguments], list(dict.fromkeys(paths)))


def _is_script(argument: str) -> bool:
    return os.path.isfile(argument) and (
        Path(argument).suffix in _SCRIPTS or os.access(argument, os.X_OK)
    )


def needs(file: Path, hops: int = _MAX_HOPS) -> Iterator[Path]:
    """Its installation, and those of what it links to and of its interpreter."""
    yield _installation(file)
    if not hops:
        return
    if file.is_symlink():
        yield from needs(Path(os.path.abspath(file.parent / file.readlink())), hops - 1)
    elif interpreter := _interpreter(file):
        yield from needs(Path(os.path.abspath(interpreter)), hops - 1)
    with suppress(OSError):  # A virtual environment may hold copies, and no links.
        settings = (file.parent.parent / "pyvenv.cfg").read_text(errors="replace")
        for home in re.findall(r"(?m)^home *= *(/.*)$", settings):
            yield _installation(Path(home, "python"))


def _installation(file: Path) -> Path:
    if "node_modules" in file.parts:
        return Path(*file.parts[: file.parts.index("node_modules") + 1])
    prefix = file.parent.parent
    is_prefix = file.parent.name == "shims" or (
        file.parent.name == "bin" and (prefix / "lib").is_dir()
    )
    # These hold much besides programs.
    is_general = Path.home().is_relative_to(prefix) or prefix.name == ".local"
    return prefix if is_prefix and not is_general else file


def _interpreter(file: Path) -> str | None:
    with suppress(OSError), file.open("rb") as script:
        if (line := script.readline(1024)).startswith(b"#!"):
            names = [each for each in os.fsdecode(line[2:]).split() if each[0] != "-"]
            is_lookup = names and Path(names[0]).name == "env"
            return next(map(shutil.which, names[bool(is_lookup) :]), None)
    return None
