"""Finds an operator's program, with the paths and variables that it needs to start."""

import logging
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from uhpkit_api.errors import ArgumentError

log = logging.getLogger("uhpkit")

_OWN_SECRETS = ("UHP_API_KEY", "UHPKIT_")
_SCRIPT_SUFFIXES = (
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".sh",
    ".rb",
    ".pl",
    ".php",
    ".jar",
)
_MAX_LINKS = 16


@dataclass(frozen=True)
class InstalledProgram:
    """A command with absolute paths, its variables, and all that it may read."""

    command: Sequence[str]
    env: dict[str, str] = field(repr=False)
    paths: Sequence[Path]


def split_command(command: str | Sequence[str]) -> list[str]:
    """Return a command's words, splitting text as a shell would."""
    try:
        found = shlex.split(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        raise ArgumentError(f"cannot split {command!r}: {error}") from None
    if not (found and found[0]) or any("\0" in each for each in found):
        raise ArgumentError(f"{command!r} is not a command")
    return found


def find(
    command: str | Sequence[str],
    env: Iterable[str],
    paths: Iterable[str | os.PathLike[str]],
    hint: str = "",
) -> InstalledProgram:
    """Look a command up, and check the variables and paths that are listed for it.

    Programs start in a workspace, so what is named from here is made absolute.
    `hint` says how to install the program.
    """
    name, *arguments = split_command(command)
    program = shutil.which(os.path.expanduser(name))
    if not program:
        problem = "is not executable" if os.path.isfile(name) else "was not found"
        hint = hint or "install it, or give its full path"
        raise ArgumentError(f"the program {name!r} {problem}; {hint}")
    files = [Path(os.path.abspath(program))]
    for index, argument in enumerate(arguments):
        if _is_script(argument):
            files.append(Path(os.path.abspath(argument)))
            arguments[index] = str(files[-1])
    needed = dict.fromkeys(path for file in files for path in required_paths(file))
    variables = listed_variables(env)
    readable = [*needed, *listed_paths(paths)]
    return InstalledProgram([str(files[0]), *arguments], variables, readable)


def listed_variables(entries: Iterable[str]) -> dict[str, str]:
    """Return the variables that entries list: NAME=VALUE, or a NAME that the server has."""
    values = {}
    for entry in entries:
        name, is_given, value = entry.partition("=")
        if not name.isidentifier() or "\0" in value:
            raise ArgumentError(f"{name!r} is not the name of an environment variable")
        if is_given:
            values[name] = value
        elif name.startswith(_OWN_SECRETS):
            raise ArgumentError(f"{name} is the server's own, and no agent may see it")
        elif name in os.environ:
            values[name] = os.environ[name]
        else:
            log.warning("%s is listed for the sandbox, but is not set", name)
    return values


def listed_paths(entries: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return the listed paths as absolute ones, if the sandbox can show them."""
    paths = [Path(os.path.abspath(os.path.expanduser(each))) for each in entries]
    for path in paths:
        if not path.exists():
            raise ArgumentError(f"{path} is listed for the sandbox, but is not there")
        if path == Path("/"):
            raise ArgumentError("the sandbox cannot show all of /; list its parts")
    return paths


def _is_script(argument: str) -> bool:
    has_suffix = Path(argument).suffix in _SCRIPT_SUFFIXES
    return os.path.isfile(argument) and (has_suffix or os.access(argument, os.X_OK))


def required_paths(file: Path, depth: int = _MAX_LINKS) -> Iterator[Path]:
    """Yield a program's installation, and those of its link's target and interpreter."""
    yield _installation(file)
    if not depth:
        return
    target = file.parent / file.readlink() if file.is_symlink() else _interpreter(file)
    if target:
        yield from required_paths(Path(os.path.abspath(target)), depth - 1)
    with suppress(OSError):  # A virtual environment may hold copies, and no links.
        settings = (file.parent.parent / "pyvenv.cfg").read_text(errors="replace")
        for home in re.findall(r"(?m)^home *= *(/.*)$", settings):
            yield _installation(Path(home, "python"))


def _installation(file: Path) -> Path:
    """Return the folder in which a program is installed, or else just its file."""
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
    """Return the program that a script's `#!` line names, directly or through `env`."""
    with suppress(OSError), file.open("rb") as script:
        line = os.fsdecode(script.readline(1024))
        if line.startswith("#!"):
            names = [each for each in line[2:].split() if not each.startswith("-")]
            if names and Path(names[0]).name == "env":
                del names[0]
            return shutil.which(names[0]) if names else None
    return None
