"""`uhpkit plugin install` and `remove` change the plugins of a server's harness."""

import click

from uhpkit import Client, UHPError
from uhpkit._client import models
from uhpkit_cli import names, remote, terminal

_harness_option = click.option("--harness", metavar="NAME", required=True)


@click.command()
@click.argument("path", type=click.Path(exists=True))
@_harness_option
@click.option("--gitignore", is_flag=True, help="Leave out what git ignores.")
@remote.with_client("plugins", "harness_management")
def install(
    client: Client, path: str, harness: str, gitignore: bool, as_json: bool
) -> None:
    """Add a package to a harness, in place of any plugin of its name."""
    plugin = client.install_plugin(
        names.harness_id(client, harness),
        path,
        gitignore=gitignore,
        on_warning=lambda warning: terminal.warn([warning]),
    )
    terminal.warn(f"skipped {s.path}: {s.reason}" for s in plugin.skipped or ())
    parts = [f"skill {each.name}" for each in plugin.skills or ()]
    parts += [f"MCP server {each.name}" for each in plugin.mcp_servers or ()]
    contents = f" ({', '.join(parts)})" if parts else ""
    remote.report(plugin, as_json, f"{plugin.name}: installed{contents}")


@click.command()
@click.argument("name")
@_harness_option
@remote.with_client("plugins", "harness_management")
def remove(client: Client, name: str, harness: str, as_json: bool) -> None:
    """Take a plugin out of a harness."""
    ever_installed: set[str] = set()  # A retry may find that it has gone already.

    def without_plugin(body: models.HarnessCreate) -> models.HarnessCreate:
        ever_installed.update(each.name for each in body.plugins or () if each.name)
        if name not in ever_installed:
            others = ", ".join(sorted(ever_installed)) or "none"
            raise UHPError(f"the harness has no plugin {name!r}; it has {others}")
        body.plugins = [each for each in body.plugins or () if each.name != name]
        return body

    changed = client.edit_harness(names.harness_id(client, harness), without_plugin)
    remote.report(changed, as_json, f"{name}: removed")
