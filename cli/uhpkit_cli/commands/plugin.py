"""`uhpkit plugin` validates, starts and packs plugin packages."""

from pathlib import Path

import click

from uhpkit import UHPError, _plugins
from uhpkit_cli import terminal
from uhpkit_cli.reports import plugins as reports


@click.group("plugin")
def command() -> None:
    """Validate, start and pack Agent Plugins packages."""


@command.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format", "form", type=click.Choice(list(reports.FORMATS)), default="text"
)
@click.option("--strict", is_flag=True, help="Make warnings errors.")
@click.option("--fix", is_flag=True, help="Make the safe repairs first.")
@click.option("--no-recursive", is_flag=True, help="Take each path as one package.")
def validate(
    paths: tuple[str, ...], form: str, strict: bool, fix: bool, no_recursive: bool
) -> None:
    """Say whether packages conform, and what a client would load.

    A PATH is a folder, a zip or tar archive, or a UHP files document (.json).
    """
    results = []
    with terminal.refusing(UHPError):
        for path in dict.fromkeys(paths):
            roots = (
                [_plugins.open_root(path)]
                if no_recursive
                else _plugins.find_roots(path)
            )
            for root in roots:
                if fix:
                    for repair in _plugins.fix(root):
                        terminal.note(f"fixed {repair}")
                results.append(root.validate(strict=strict))
    lines = list(reports.FORMATS[form](results))
    if lines:
        click.echo("\n".join(lines))
    if not all(each.package.conforms for each in results):
        raise SystemExit(1)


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
def pack(path: str, out: Path | None) -> None:
    """Write a conforming package as one reproducible file."""
    if out and out.suffix not in (".zip", ".json"):
        raise click.UsageError("--out must end in .zip or .json.")
    with terminal.refusing(UHPError):
        root = _plugins.open_root(path)
        result = root.validate()
        if not (result.package.manifest and result.package.conforms):
            click.echo("\n".join(reports.as_text([result])), err=True)
            raise SystemExit(1)
        out = out or Path(f"{result.package.manifest['name']}.zip")
        own = root.path_of(out)
        if own in ("plugin.json", "mcp.json"):
            raise click.UsageError(f"--out would overwrite the package's {own}.")
        _plugins.pack(root, out, terminal.warn)
    terminal.say(out)


@command.command("rules")
def list_rules() -> None:
    """List every rule, as a Markdown table."""
    click.echo("\n".join(reports.rules_table()))
