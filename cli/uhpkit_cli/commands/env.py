"""`uhpkit env` sends a project to a server's environment."""

from pathlib import Path

import click

from uhpkit_cli import remote, terminal


@click.group("env")
def command() -> None:
    """Work with a server's environments: projects that many sessions share."""


@command.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@remote.server_options
@click.option("--name", help="[default: the folder's]")
@click.option("--entry", help="How the project is run. The agent is told.")
@click.option("--pip", metavar="SPEC", multiple=True, help="A Python package.")
@click.option("--npm", metavar="SPEC", multiple=True, help="A Node.js package.")
@click.option("--apt", metavar="SPEC", multiple=True, help="A system package.")
@click.option("--gitignore", is_flag=True, help="Leave out what git ignores.")
def push(
    folder: Path,
    base_url: str,
    api_key: str | None,
    name: str | None,
    entry: str | None,
    gitignore: bool,
    **specs: tuple[str, ...],
) -> None:
    """Make FOLDER the source of an environment, build it, and print its id.

    The build's log goes to standard error. Exit status is 1 if the build fails.
    """
    packages = {manager: list(given) for manager, given in specs.items() if given}
    with remote.connected(base_url, api_key) as client:
        build = client.push_environment(
            folder,
            name=name,
            entry=entry,
            packages=packages or None,
            on_log=_print_log,
            on_warning=lambda warning: terminal.warn([warning]),
            gitignore=gitignore,
        )
    if build.status != "ready":
        terminal.note(f"Version {build.version} failed. {build.error or ''}")
        raise SystemExit(1)
    terminal.note(f"Version {build.version} is active.")
    terminal.say(build.id)


def _print_log(log: str) -> None:
    for line in log.splitlines():
        terminal.note(line.expandtabs())
