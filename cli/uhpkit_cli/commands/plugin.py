"""`uhpkit plugin`"""

from pathlib import Path

import click

from uhpkit import UHPError
from uhpkit._plugins import loader, rules, search, trees
from uhpkit._util import bundles
from uhpkit_cli import terminal
from uhpkit_cli.reports import plugins


@click.group("plugin")
def command() -> None:
    """Validate, start and pack Agent Plugins packages."""


@command.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format", "form", type=click.Choice(list(plugins.FORMATS)), default="text"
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
    packages = []
    with terminal.refusing(UHPError):
        for path in dict.fromkeys(paths):
            for tree, label in (
                [search.root(path)] if no_recursive else search.roots(path)
            ):
                if fix:
                    _fix(tree, label)
                packages.append(loader.load(tree, label, strict=strict))
    if lines := list(plugins.FORMATS[form](packages)):
        click.echo("\n".join(lines))
    if not all(each.conforms for each in packages):
        raise SystemExit(1)


def _fix(tree: trees.Tree, label: str) -> None:
    from uhpkit._plugins import authoring  # Plain validation starts faster without it.

    if not isinstance(tree, trees.Folder):
        raise UHPError(f"--fix changes only folders; unpack {label} first")
    for repair in authoring.fix(tree):
        terminal.note(f"fixed {label}/{repair}")


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--name", help="[default: from the folder's name]")
def init(folder: Path, name: str | None) -> None:
    """Start a valid package with one skill. Nothing is overwritten."""
    from uhpkit._plugins import authoring

    with terminal.refusing(UHPError):
        terminal.note(f"Started the plugin {authoring.init(folder, name)} in {folder}")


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
    from uhpkit._plugins import authoring

    if out and out.suffix not in (".zip", ".json"):
        raise click.UsageError("--out must end in .zip or .json.")
    with terminal.refusing(UHPError):
        tree, label = search.root(path)
        package = loader.load(tree, label)
        if not (package.manifest and package.conforms):
            click.echo("\n".join(plugins.text([package])), err=True)
            raise SystemExit(1)
        out = out or Path(f"{package.manifest['name']}.zip")
        own = tree.path_of(str(out)) if isinstance(tree, trees.Folder) else None
        if own in ("plugin.json", "mcp.json"):
            raise click.UsageError(f"--out would overwrite the package's {own}.")
        files = authoring.contents(tree, leave_out=own)
        terminal.warn(authoring.line_end_problems(files))
        if out.suffix == ".zip":
            out.write_bytes(authoring.as_zip(files))
        else:
            out.write_bytes(authoring.as_json({"files": bundles.encode(files)}))
    terminal.say(out)


@command.command("rules")
def list_rules() -> None:
    """List every rule, as a Markdown table."""
    click.echo(rules.as_markdown())
