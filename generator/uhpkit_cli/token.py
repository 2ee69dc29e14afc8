"""`uhpkit token`"""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import click

from uhpkit import UHPError
from uhpkit._store import principals
from uhpkit._store.database import Sql
from uhpkit._store.folder import DataFolder
from uhpkit_cli import options, terminal

T = TypeVar("T")


@click.group("token")
def command() -> None:
    """Manage a server's tokens. Changes take effect at once, while it runs."""


def _in_store(step: Callable[[Sql], T], *, create: bool = False, **flags: Any) -> T:
    async def run(folder: DataFolder) -> T:
        async with folder.database() as database:
            return await database.write(step)

    with terminal.refusing(UHPError):
        folder = DataFolder(options.settings(**flags).data_dir)
        if not (create or folder.database_file.exists()):
            raise UHPError(f"{folder.root} holds no store; name one with --data-dir")
        return asyncio.run(run(folder))


@command.command()
@click.argument("name")
@options.store_options
def create(name: str, **flags: Path | None) -> None:
    """Print a new token for the principal NAME. Only its hash is kept."""
    if not (name.isprintable() and name.strip()):
        raise click.UsageError("NAME must be printable text.")
    terminal.say(
        _in_store(lambda sql: principals.create_token(sql, name), create=True, **flags)
    )


@command.command("list")
@options.store_options
def list_tokens(**flags: Path | None) -> None:
    """List each token's id, date, state and principal."""
    for token in _in_store(principals.tokens, create=False, **flags):
        created = datetime.fromtimestamp(token.created_at, UTC).date()
        state = "revoked" if token.revoked_at else "active "
        terminal.say(f"{token.id}  {created}  {state}  {token.principal}")


@command.command()
@click.argument("which")
@options.store_options
def revoke(which: str, **flags: Path | None) -> None:
    """Revoke a token, given its id or itself, or all the tokens of a principal."""
    count = _in_store(lambda sql: principals.revoke(sql, which), create=False, **flags)
    if not count:
        raise click.UsageError("No token matches; see 'uhpkit token list'.")
    terminal.note(f"Revoked {count}.")
