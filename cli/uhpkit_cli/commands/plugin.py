"""`uhpkit plugin` validates, starts, converts, packs and installs plugin packages."""

from pathlib import Path
from typing import Any

import click

from uhpkit import UHPError, _plugins
from uhpkit_cli import terminal, validating
from uhpkit_cli.reports import plugins as reports

_REMOTE_COMMANDS = ("install", "remove")


class _PluginGroup(click.Group):
    """Imports the client only for the commands that call a server, as that is slow."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *_REMOTE_COMMANDS])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _REMOTE_COMMANDS:
            return super().get_command(ctx, cmd_name)
        from uhpkit_cli.commands.plugin_installs import install, remove

        return install if cmd_name == "install" else remove


@click.group("plugin", cls=_PluginGroup)
def command() -> None:
    """Validate, start, convert, pack and install Agent Plugins packages."""


@command.command()
@validating.options("package")
def validate(no_recursive: bool, **options: Any) -> None:
    """Say whether packages conform, and what a client would load.

    A PATH is a folder, a zip or tar archive, or a UHP files document (.json).
    """
    search = _take_as_one if no_recursive else _plugins.find_packages
    validating.run("package", search, **options)


def _take_as_one(path: str, selection: _plugins.Selection) -> _plugins.Found:
    return _plugins.Found([_plugins.open_root(path)])


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--name", help="[default: from the folder's name]")
def init(folder: Path, name: str | None) -> None:
    """Start a valid package with one skill. Nothing is overwritten."""
    with terminal.refusing(UHPError):
        terminal.note(f"Started the plugin {_plugins.init(folder, name)} in {folder}")


@command.command()
@click.argument("path", default=".")
@click.option(
    "--out",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .zip, or a .json for the UHP wire form.  [default: NAME.zip]",
)
@click.option("--gitignore", is_flag=True, help="Leave out what git ignores.")
def pack(path: str, out: Path | None, gitignore: bool) -> None:
    """Write a conforming package as one reproducible file.

    Any .env files and virtual environments are left out.
    """
    if out and out.suffix not in (".zip", ".json"):
        raise click.UsageError("--out must end in .zip or .json.")
    with terminal.refusing(UHPError):
        root = _plugins.open_root(path)
        settings = _plugins.find_settings(path)
        if settings:
            terminal.note(
                f"{settings} is only for validate: pack applies every rule, "
                "and includes the paths that it excludes"
            )
        result = root.validate()
        if not (result.package.manifest and result.package.conforms):
            click.echo("\n".join(reports.result_lines(result, "package")), err=True)
            raise SystemExit(1)
        out = out or Path(f"{result.package.manifest['name']}.zip")
        own = root.path_of(out)
        if own in ("plugin.json", "mcp.json"):
            raise click.UsageError(f"--out would overwrite the package's {own}.")
        terminal.warn(_plugins.pack(root, out, gitignore=gitignore))
    terminal.say(out)


@command.command()
@click.argument("path")
@click.option(
    "--out",
    "-o",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for one plugin, or for a folder for each of several.",
)
@click.option("--gitignore", is_flag=True, help="Leave out what git ignores.")
def convert(path: str, out: Path, gitignore: bool) -> None:
    """Port a Claude or Codex plugin, a Gemini extension, or a marketplace.

    Nothing is overwritten. Exit status is 1 if a plugin is missing, cannot be
    converted, or does not conform.
    """
    outcomes = []
    with terminal.refusing(UHPError):
        for conversion in _plugins.convert(
            path, out, terminal.note, gitignore=gitignore
        ):
            click.echo("\n".join(reports.conversion_lines(conversion)))
            outcomes.append(
                bool(conversion.result and conversion.result.package.conforms)
            )
    if len(outcomes) > 1:
        terminal.say(
            f"{sum(outcomes)} of {len(outcomes)} plugins became conforming packages"
        )
    if not all(outcomes):
        raise SystemExit(1)


@command.command("rules")
def list_rules() -> None:
    """List every rule, as a Markdown table."""
    click.echo("\n".join(reports.rules_table()))
