"""`uhpkit store`"""

import asyncio
from pathlib import Path
from typing import Any

import click

from uhpkit import UHPError
from uhpkit._process.key_rotation import rotate
from uhpkit._process.store_backup import back_up
from uhpkit._process.store_copy import copy_store
from uhpkit_cli import options, terminal


@click.group("store")
def command() -> None:
    """Look after a server's store."""


@command.command()
@click.argument("destination", type=click.Path(path_type=Path))
@options.store_options
def backup(destination: Path, **flags: Any) -> None:
    """Copy the SQLite store in --data-dir to the new folder DESTINATION.

    Its server may be running. To restore it, serve a copy with --data-dir.
    """
    with terminal.refusing(UHPError):
        skipped = back_up(options.settings(**flags), destination)
    for path in skipped:
        click.echo(f"Left out, as it cannot be read: {str(path)!r}", err=True)
    click.echo(f"Backed up to {destination}")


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


@command.command("rotate-key")
@click.option("--decrypt", is_flag=True, help="Store them in clear instead.")
@click.option(
    "--discard-unreadable",
    is_flag=True,
    help="Empty the configuration of each harness whose key is lost.",
)
@options.store_options
def rotate_key(decrypt: bool, discard_unreadable: bool, **flags: Any) -> None:
    """Encrypt all stored MCP credentials with the first of encryption_keys.

    The other keys can then be dropped. Stop a SQLite store's server first.
    """
    with terminal.refusing(UHPError):
        settings = options.settings(**flags)
        done = asyncio.run(
            rotate(settings, decrypt=decrypt, discard=discard_unreadable)
        )
    for harness_id in done.discarded:
        click.echo(f"Emptied, as no key decrypts it: {harness_id}", err=True)
    if done.clear_jobs:
        click.echo(
            "Tasks that an earlier release queued, whose jobs stay in clear until they "
            f"end: {done.clear_jobs}",
            err=True,
        )
    click.echo(f"Harnesses {'decrypted' if decrypt else 'encrypted'}: {done.rewritten}")
