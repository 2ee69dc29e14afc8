"""`uhpkit worker`"""

from functools import partial
from typing import Any

import click

from uhpkit import UHPError
from uhpkit._process import work
from uhpkit._sandbox import sandboxes
from uhpkit._settings import Settings
from uhpkit._util.requirements import require_posix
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
        require_posix()
        bases, settings = hosting.assemble(**flags)
        work(bases, settings, partial(_greet, settings))


def _greet(settings: Settings) -> None:
    terminal.note("Waiting for work")
    sandboxes.warn_if_missing(settings)
