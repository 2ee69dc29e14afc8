"""The entry point. A subcommand's module is imported only when it is needed."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from uhpkit_cli import terminal

_COMMANDS = (
    "chat",
    "check",
    "discovery",
    "env",
    "generate",
    "harnesses",
    "memories",
    "new",
    "plugin",
    "run",
    "serve",
    "sessions",
    "skill",
    "spec",
    "store",
    "token",
    "usage",
    "worker",
)
# Parts of the standard library that a Python built from source may lack.
_OPTIONAL_MODULES = ("_bz2", "_lzma", "_sqlite3", "_ssl", "zlib")


class _LazyGroup(click.Group):
    """A group whose commands are the modules of `uhpkit_cli.commands`."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        _use_utf8_output()
        # On Windows, click would expand `*` and `%NAME%` even inside a quoted prompt.
        options.setdefault(
            "windows_expand_args", sys.argv[1:2] in (["plugin"], ["skill"])
        )
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        # What is imported lives until exit, and searching it for garbage would take
        # up to a fifth of a short command's CPU.
        gc.disable()
        try:
            module = import_module(f"uhpkit_cli.commands.{cmd_name}")
            command: click.Command = module.command
        except ImportError as error:
            if error.name not in _OPTIONAL_MODULES:
                raise
            command = _unavailable(cmd_name, error.name.lstrip("_"), error)
        gc.freeze()
        gc.set_threshold(20_000)  # Our work makes many short-lived objects, few cycles.
        gc.enable()
        return command


def _use_utf8_output() -> None:
    """Give files and pipes UTF-8, where Windows would give them a small code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _unavailable(name: str, module: str, cause: ImportError) -> click.Command:
    """A command that only says which part of the standard library is missing."""

    @click.command(
        name,
        help=f"Unavailable, as this Python cannot load {module}.",
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
    )
    def refuse() -> None:
        terminal.note(
            f"error: `uhpkit {name}` needs the {module} module, which this Python "
            f"cannot load ({cause}). Use a complete one, such as uv's or conda-forge's"
        )
        raise SystemExit(2)

    return refuse


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="uhpkit")
def main() -> None:
    """The Python toolkit for the Unified Harness Protocol."""
