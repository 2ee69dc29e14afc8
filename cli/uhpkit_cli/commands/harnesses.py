"""`uhpkit harnesses` lists, makes, shows, changes and deletes a server's harnesses."""

from typing import Any

import click

from uhpkit import Client, UHPError
from uhpkit._client import models
from uhpkit_cli import harness_options, names, remote, terminal
from uhpkit_cli.groups import ListingGroup
from uhpkit_cli.harness_options import Changes


@click.group("harnesses", cls=ListingGroup)
@remote.server_options
@remote.json_option
def command() -> None:
    """Make, show, change and delete a server's harnesses. The default is to list them.

    A HARNESS is an id or a name.
    """


@command.command("list")
@remote.with_client()
def list_harnesses(client: Client, as_json: bool) -> None:
    """List the harnesses."""
    found = client.list_harnesses()
    if as_json:
        terminal.say_json(found.model_dump())
    else:
        rows = [(h.id, h.base, h.default_model, h.name) for h in found.harnesses]
        terminal.table([("ID", "BASE", "MODEL", "NAME"), *rows])


@command.command()
@click.argument("name")
@click.option("--base", help="The agent that it runs.  [default: the only one]")
@harness_options.declare(removing=False)
@remote.with_client("harness_management")
def create(client: Client, base: str | None, as_json: bool, **options: Any) -> None:
    """Make a harness, and print its id."""
    changes = Changes.read(client, **options)
    in_file = changes.fields.pop("base", None)
    blank = models.HarnessCreate(base=base or in_file or _only_base(client))
    made = client.create_harness(changes.apply(blank))
    remote.report(made, as_json, made.id)


def _only_base(client: Client) -> str:
    bases = list(client.list_models().backends or ())
    if len(bases) != 1:
        raise UHPError(f"give --base; the server lists {', '.join(bases) or 'none'}")
    return bases[0]


@command.command()
@click.argument("harness")
@remote.with_client()
def show(client: Client, harness: str, as_json: bool) -> None:
    """Show a harness's configuration."""
    found = client.get_harness(names.harness_id(client, harness))
    if as_json:
        terminal.say_json(found.model_dump())
        return
    rows = [
        ("id", found.id),
        ("name", found.name),
        ("base", found.base),
        ("model", found.default_model),
        ("environment", found.environment),
        ("max step", None if found.max_step is None else str(found.max_step)),
        ("timeout", f"{found.timeout_seconds} s" if found.timeout_seconds else None),
        ("disabled tools", ", ".join(found.disabled_tools or ())),
        *(("MCP server", f"{_label(s)}  {s.url}") for s in found.mcp_servers or ()),
        *(("skill", _label(each)) for each in found.skills or ()),
        *(("plugin", _label(each)) for each in found.plugins or ()),
    ]
    terminal.table([row for row in rows if row[1]])
    if found.system_prompt:
        terminal.say("system prompt")
        terminal.say_lines(found.system_prompt, "    ")


def _label(part: models.McpServer | models.Skill | models.Plugin) -> str:
    return f"{part.name}{'' if part.enabled else ' (disabled)'}"


@command.command()
@click.argument("harness")
@click.option("--name")
@harness_options.declare(removing=True)
@remote.with_client("harness_management")
def update(client: Client, harness: str, as_json: bool, **options: Any) -> None:
    """Change what the options name, and keep all else, hidden credentials included."""
    if all(value in (None, (), {}) for value in options.values()):
        raise click.UsageError("give an option that says what to change")
    changes = Changes.read(client, **options)
    changed = client.edit_harness(names.harness_id(client, harness), changes.apply)
    remote.report(changed, as_json, f"{changed.id}: updated")


@command.command()
@click.argument("harnesses", metavar="HARNESS...", nargs=-1, required=True)
@remote.with_client("harness_management")
def delete(client: Client, harnesses: tuple[str, ...], as_json: bool) -> None:
    """Delete harnesses."""
    ids = [names.harness_id(client, each) for each in harnesses]
    remote.report_deletions(ids, client.delete_harness, as_json)
