"""`uhpkit harnesses` lists a server's harnesses."""

import click

from uhpkit_cli import remote, terminal


@click.command("harnesses")
@remote.server_options
@remote.json_option
def command(base_url: str, api_key: str | None, as_json: bool) -> None:
    """List a server's harnesses."""
    with remote.connected(base_url, api_key) as client:
        found = client.list_harnesses()
    if as_json:
        terminal.say_json(found.model_dump())
    else:
        rows = [(h.id, h.base, h.default_model, h.name) for h in found.harnesses]
        terminal.table([("ID", "BASE", "MODEL", "NAME"), *rows])
