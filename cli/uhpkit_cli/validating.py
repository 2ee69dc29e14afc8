"""What `plugin validate` and `skill validate` share: their options, and their run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from uhpkit import UHPError, _plugins
from uhpkit_cli import terminal
from uhpkit_cli.reports import plugins as reports

F = TypeVar("F", bound=Callable[..., Any])
Search = Callable[[str, _plugins.Selection], _plugins.Found]


def options(noun: str) -> Callable[[F], F]:
    """Return a decorator that adds the arguments of `run`, and `--no-recursive`."""
    declared = [
        click.argument("paths", metavar="PATH...", nargs=-1, required=True),
        click.option(
            "--format", "form", type=click.Choice(list(reports.FORMATS)), default="text"
        ),
        click.option("--strict", is_flag=True, help="Make warnings errors."),
        click.option("--fix", is_flag=True, help="Make the safe repairs first."),
        click.option(
            "--no-recursive", is_flag=True, help=f"Take each path as one {noun}."
        ),
        click.option(
            "--exclude",
            metavar="GLOB",
            multiple=True,
            help="Leave out these paths, as .gitignore would.",
        ),
        click.option(
            "--ignore", metavar="RULE", multiple=True, help="Leave out a rule."
        ),
        click.option(
            "--config",
            type=click.Path(dir_okay=False, path_type=Path),
            help=f"Paths and rules to leave out.  [default: the nearest {_plugins.SETTINGS_FILE}]",
        ),
    ]

    def decorate(command: F) -> F:
        for each in reversed(declared):
            command = each(command)
        return command

    return decorate


def run(
    noun: str,
    search: Search,
    *,
    paths: tuple[str, ...],
    form: str,
    strict: bool,
    fix: bool,
    exclude: tuple[str, ...],
    ignore: tuple[str, ...],
    config: Path | None,
) -> None:
    """Validate what a search finds, print the report, and exit with 1 on an error."""
    report = reports.Report(noun, [], [])
    with terminal.refusing(UHPError):
        for path in dict.fromkeys(paths):
            selection = _plugins.Selection()
            selection.exclude(exclude, Path(), Path(path))
            selection.ignore(rule for each in ignore for rule in each.split(","))
            settings = config or _plugins.find_settings(path)
            if settings:
                selection.read(settings)
            found = search(path, selection)
            report.passed_over.extend(found.passed_over)
            if not found.roots:
                terminal.note(f"{path} has no {noun} that is not excluded")
            for root in found.roots:
                for repair in _plugins.fix(root, selection) if fix else ():
                    terminal.note(f"fixed {repair}")
                report.results.append(selection.apply(root.validate(strict=strict)))
    lines = list(reports.FORMATS[form](report))
    if lines:
        click.echo("\n".join(lines))
    if not all(each.package.conforms for each in report.results):
        raise SystemExit(1)
