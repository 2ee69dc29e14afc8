"""`uhpkit worker`"""

from typing import Any

import click

from uhpkit import UHPError
from uhpkit._process.worker import work
from uhpkit_cli import hosting, terminal


@click.command("worker")
@click.option(
    "--concurrency", type=int, help="Tasks and builds at once.  [default: 200]"
)
@hosting.harness_options
def command(**flags: Any) -> None:
    """Run the tasks and builds of the servers on a PostgreSQL database.

    Give it their harnesses, their --database, and the same volume as --data-dir.
    """
    with terminal.refusing(UHPError):
        bases, settings = hosting.assemble(**flags)
        work(bases, settings, lambda: terminal.note("Waiting for work"))
