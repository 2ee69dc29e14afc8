"""`uhpkit token`"""

from datetime import UTC, datetime
from typing import Any

import click

from uhpkit import UHPError
from uhpkit._process import tokens
from uhpkit_cli import options, terminal


@click.group("token")
def command() -> None:
    """Manage a server's tokens. Changes take effect at once, while it runs."""


@command.command()
@click.argument("name")
@options.store_options
def create(name: str, **flags: Any) -> None:
    """Print a new token for the principal NAME. Only its hash is kept."""
    if not (name.isprintable() and name.strip()):
        raise click.UsageError("NAME must be printable text.")
    with terminal.refusing(UHPError):
        terminal.say(tokens.create(options.settings(**flags), name))


@command.command("list")
@options.store_options
def list_tokens(**flags: Any) -> None:
    """List each token's id, date, state and principal."""
    with terminal.refusing(UHPError):
        found = tokens.every(options.settings(**flags))
    for token in found:
        created = datetime.fromtimestamp(token.created_at, UTC).date()
        state = "revoked" if token.revoked_at else "active "
        terminal.say(f"{token.id}  {created}  {state}  {token.principal}")


@command.command()
@click.argument("which")
@options.store_options
def revoke(which: str, **flags: Any) -> None:
    """Revoke a token, given its id or itself, or all the tokens of a principal."""
    with terminal.refusing(UHPError):
        count = tokens.revoke(options.settings(**flags), which)
    if not count:
        raise click.UsageError("No token matches; see 'uhpkit token list'.")
    terminal.note(f"Revoked {count}.")
