"""The `uhpkit new` command, which starts a server project."""

import os
from pathlib import Path

import click

from uhpkit_cli import terminal
from uhpkit_gen import scaffold
from uhpkit_gen.errors import SpecError


@click.command("new")
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False))
@click.option(
    "--harness",
    type=click.Choice(scaffold.HARNESSES),
    help="A function, a program or an ACP agent.  [default: python]",
)
@click.option(
    "--bare", is_flag=True, help="A generated package and a stub, with no runtime."
)
@click.option(
    "--protocol-version", metavar="DATE", help="With --bare: this version alone."
)
@click.option(
    "--uhpkit-source",
    metavar="SOURCE",
    help="A git+ URL, wheel or checkout.  [default: where this uhpkit came from]",
)
def command(
    directory: str,
    harness: scaffold.Variant | None,
    bare: bool,
    protocol_version: str | None,
    uhpkit_source: str | None,
) -> None:
    """Start a server project in a new or empty folder."""
    if not directory:
        raise click.UsageError("DIR is empty; write . for the current folder.")
    if bare and harness:
        raise click.UsageError("Give --harness or --bare, not both.")
    if protocol_version is not None and not bare:
        raise click.UsageError("--protocol-version goes with --bare.")
    variant: scaffold.Variant = "bare" if bare else harness or "python"

    with terminal.refusing(SpecError):
        folder = Path(os.path.realpath(directory))
        project = scaffold.create_project(
            folder, variant, protocol_version, uhpkit_source
        )

    package = project.package
    terminal.note(f"Started the package {package} in {folder}; see its README.md")
    terminal.note(f"It gets uhpkit from {project.uhpkit_source.url}")
    if project.uhpkit_source.had_credentials:
        terminal.warn(["that URL's credentials were left out; pip will need its own"])
    if project.uhpkit_source.is_local:
        users = "CI" if bare else "CI and Docker"
        terminal.warn([f"{users} cannot reach that path; the README says what to do"])
