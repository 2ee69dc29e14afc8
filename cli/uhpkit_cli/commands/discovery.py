"""`uhpkit discovery` shows what a server offers."""

import click

from uhpkit_cli import remote, terminal


@click.command("discovery")
@remote.server_options
@remote.json_option
def command(base_url: str, api_key: str | None, as_json: bool) -> None:
    """Show a server's versions, class and capabilities."""
    with remote.connected(base_url, api_key) as client:
        found = client.get_discovery()
    if as_json:
        terminal.say_json(found.model_dump())
        return
    capabilities = found.capabilities.model_dump()
    server = found.implementation
    names = (server.name, server.version) if server else ()
    terminal.table(
        [
            ("server", " ".join(filter(None, names))),
            ("versions", ", ".join(found.versions)),
            ("default", found.default_version),
            ("class", found.conformance_class),
            ("has", ", ".join(k for k, v in capabilities.items() if v is True)),
            ("lacks", ", ".join(k for k, v in capabilities.items() if v is not True)),
        ]
    )
