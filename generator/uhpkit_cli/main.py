"""The entry point. A subcommand's module is imported only when it is needed."""

import gc
from importlib import import_module

import click

_COMMANDS = (
    *("check", "discovery", "env", "generate", "harnesses", "new", "plugin", "run"),
    *("serve", "sessions", "spec", "store", "token", "worker"),
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        # What is imported lives until exit, so searching it for garbage is waste.
        gc.disable()
        command: click.Command = import_module(f"uhpkit_cli.{cmd_name}").command
        gc.freeze()
        gc.set_threshold(20_000)  # Our work makes many short-lived objects, few cycles.
        gc.enable()
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="uhpkit")
def main() -> None:
    """The Python toolkit for the Unified Harness Protocol."""
