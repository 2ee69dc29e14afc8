"""`uhpkit discovery`"""

import click

from uhpkit import Client, UHPError
from uhpkit_cli import remote, terminal


@click.command("discovery")
@remote.server_options
@remote.json_option
def command(base_url: str, api_key: str | None, as_json: bool) -> None:
    """Show a server's versions, class and capabilities."""
    with terminal.refusing(UHPError), Client(base_url, api_key) as client:
        found = client.get_discovery()
    if as_json:
        terminal.say_json(found.model_dump())
        return
    capabilities, made_by = found.capabilities.model_dump(), found.implementation
    terminal.table(
        [
            ("server", f"{made_by.name} {made_by.version or ''}" if made_by else None),
            ("versions", ", ".join(found.versions)),
            ("default", found.default_version),
            ("class", found.conformance_class),
            ("has", ", ".join(k for k, v in capabilities.items() if v is True)),
            ("lacks", ", ".join(k for k, v in capabilities.items() if v is not True)),
        ]
    )
