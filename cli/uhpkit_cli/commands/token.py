"""`uhpkit token`"""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from typing import Any, TypeVar

import click

from uhpkit import UHPError
from uhpkit._store import opening, principals
from uhpkit._store.database import Database, Sql
from uhpkit._store.folder import DataFolder
from uhpkit_cli import options, terminal

T = TypeVar("T")


@click.group("token")
def command() -> None:
    """Manage a server's tokens. Changes take effect at once, while it runs."""


def _in_store(step: Callable[[Sql], T], *, create: bool = False, **flags: Any) -> T:
    async def run(store: AbstractAsyncContextManager[Database]) -> T:
        async with store as database:
            return await database.write(step)

    with terminal.refusing(UHPError):
        settings = options.settings(**flags)
        if settings.database:
            return asyncio.run(run(opening.postgres(settings.database)))
        folder = DataFolder(settings.data_dir)
        if folder.cluster_id() and step is not principals.tokens:
            raise UHPError(
                f"{folder.root} belongs to a PostgreSQL store; pass --database"
            )
        if not (create or folder.database_file.exists()):
            raise UHPError(f"{folder.root} holds no store; name one with --data-dir")
        return asyncio.run(run(folder.database()))


@command.command()
@click.argument("name")
@options.store_options
def create(name: str, **flags: Any) -> None:
    """Print a new token for the principal NAME. Only its hash is kept."""
    if not (name.isprintable() and name.strip()):
        raise click.UsageError("NAME must be printable text.")
    terminal.say(
        _in_store(lambda sql: principals.create_token(sql, name), create=True, **flags)
    )


@command.command("list")
@options.store_options
def list_tokens(**flags: Any) -> None:
    """List each token's id, date, state and principal."""
    for token in _in_store(principals.tokens, create=False, **flags):
        created = datetime.fromtimestamp(token.created_at, UTC).date()
        state = "revoked" if token.revoked_at else "active "
        terminal.say(f"{token.id}  {created}  {state}  {token.principal}")


@command.command()
@click.argument("which")
@options.store_options
def revoke(which: str, **flags: Any) -> None:
    """Revoke a token, given its id or itself, or all the tokens of a principal."""
    count = _in_store(lambda sql: principals.revoke(sql, which), create=False, **flags)
    if not count:
        raise click.UsageError("No token matches; see 'uhpkit token list'.")
    terminal.note(f"Revoked {count}.")
