"""`uhpkit env` sends projects to a server's environments, and manages those."""

from pathlib import Path

import click

from uhpkit import Client, UHPError
from uhpkit._client import models
from uhpkit_cli import names, remote, terminal
from uhpkit_cli.groups import ListingGroup

_with_client = remote.with_client("environments")


@click.group("env", cls=ListingGroup)
def command() -> None:
    """Work with a server's environments: projects that many sessions share.

    The default is to list them. An ENVIRONMENT is an id, a name or a slug.
    """


@command.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@remote.server_options
@remote.json_option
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
    as_json: bool,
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
    if as_json:
        terminal.say_json(build.model_dump())
    _exit_if_failed(build)
    terminal.note(f"Version {build.version} is active.")
    if not as_json:
        terminal.say(build.id)


def _exit_if_failed(build: models.EnvironmentBuild) -> None:
    if build.status == "failed":
        terminal.note(f"Version {build.version} failed. {build.error or ''}")
        raise SystemExit(1)


def _print_log(log: str) -> None:
    for line in log.splitlines():
        terminal.note(line.expandtabs())


@command.command("list")
@_with_client
def list_environments(client: Client, as_json: bool) -> None:
    """List the environments, each with its active version."""
    found = client.list_environments()
    if as_json:
        terminal.say_json(found.model_dump())
    else:
        rows = [(e.id, e.status, e.version, e.name) for e in found.environments]
        terminal.table([("ID", "STATUS", "VERSION", "NAME"), *rows])


@command.command()
@click.argument("environment")
@_with_client
def show(client: Client, environment: str, as_json: bool) -> None:
    """Show an environment, with its packages and versions."""
    found = client.get_environment(names.environment_id(client, environment))
    if as_json:
        terminal.say_json(found.model_dump())
        return
    files = found.files
    rows = [
        ("id", found.id),
        ("name", found.name),
        ("description", found.description),
        ("status", found.status),
        ("mount", found.mount),
        ("entry", found.entry),
        ("files", f"{files.count} ({terminal.size(files.bytes)})" if files else None),
    ]
    for package in found.packages or ():
        rows.append((package.manager, f"{package.name} {package.version or ''}"))
    for each in found.versions or ():
        active = " (active)" if each.version == found.version else ""
        reason = f": {each.error}" if each.error else ""
        rows.append((f"version {each.version}", f"{each.status}{active}{reason}"))
    terminal.table([row for row in rows if row[1]])


@command.command()
@click.argument("environment")
@click.argument("version", type=click.IntRange(1), required=False)
@click.option("--follow", "-f", is_flag=True, help="Go on until the build ends.")
@_with_client
def logs(
    client: Client, environment: str, version: int | None, follow: bool, as_json: bool
) -> None:
    """Print the log of the latest build, or of VERSION.

    Exit status is 1 if that build failed.
    """
    environment_id = names.environment_id(client, environment)
    version = version or _latest_version(client, environment_id)
    if follow:
        on_log = _print_log if as_json else terminal.say_lines
        build = client.follow_build(environment_id, version, on_log=on_log)
    else:
        build = client.get_environment_build(environment_id, version)
    if as_json:
        terminal.say_json(build.model_dump())
    elif not follow:
        terminal.say_lines(build.log or "")
    _exit_if_failed(build)
    if build.status == "building":
        terminal.note(f"Version {version} is still building. Add --follow to wait.")


def _latest_version(client: Client, environment_id: str) -> int:
    versions = client.list_environment_versions(environment_id).versions
    if not versions:
        raise UHPError("the environment has never been built")
    return max(each.version for each in versions)


@command.command()
@click.argument("environment")
@click.argument("version", type=click.IntRange(1))
@_with_client
def activate(client: Client, environment: str, version: int, as_json: bool) -> None:
    """Make a built VERSION the active one, as to roll back."""
    environment_id = names.environment_id(client, environment)
    changed = client.activate_environment_version(environment_id, version)
    remote.report(changed, as_json, f"{changed.id}: version {version} is active")


@command.command()
@click.argument("environments", metavar="ENVIRONMENT...", nargs=-1, required=True)
@_with_client
def delete(client: Client, environments: tuple[str, ...], as_json: bool) -> None:
    """Delete environments for good, with their files and builds."""
    ids = [names.environment_id(client, each) for each in environments]
    remote.report_deletions(ids, client.delete_environment, as_json)
