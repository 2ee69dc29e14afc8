"""`uhpkit store`"""

import asyncio
from typing import Any

import click

from uhpkit import UHPError
from uhpkit._process.store_copy import copy_store
from uhpkit_cli import options, terminal


@click.group("store")
def command() -> None:
    """Look after a server's store."""


@command.command()
@options.store_options
def copy(**flags: Any) -> None:
    """Copy the SQLite store in --data-dir into the empty PostgreSQL --database.

    Stop its server first. Replicas and workers then use the same --data-dir.
    """
    with terminal.refusing(UHPError):
        settings = options.settings(**flags)
        if not settings.database:
            raise click.UsageError("Name the PostgreSQL database with --database.")
        counts = asyncio.run(copy_store(settings, settings.database))
    terminal.table([("TABLE", "ROWS"), *((k, str(n)) for k, n in counts.items())])
