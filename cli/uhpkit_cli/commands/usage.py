"""`uhpkit usage`"""

import csv
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import click

from uhpkit import UHPError
from uhpkit._process import usage
from uhpkit_cli import options, terminal

_DAY = click.DateTime(["%Y-%m-%d"])
_FORMULA_STARTS = ("=", "+", "-", "@")


@click.command("usage")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "csv"]),
    default="text",
    show_default=True,
    help="How to print the rows.",
)
@click.option("--since", type=_DAY, metavar="DAY", help="The first day, as 2026-01-31.")
@click.option("--until", type=_DAY, metavar="DAY", help="The last day.")
@click.option("--principal", metavar="NAME", help="Show only this principal.")
@options.store_options
def command(
    output_format: str,
    since: datetime | None,
    until: datetime | None,
    principal: str | None,
    **flags: Any,
) -> None:
    """Print a server's tasks, seconds and tokens, by day, principal, harness and model.

    Days are in UTC. The server may be running or not.
    """
    if since and until and since > until:
        raise click.UsageError("--since is after --until.")
    if principal is not None and not (principal and principal.isprintable()):
        raise click.UsageError("--principal must be printable text.")
    first, last = (each.date().isoformat() if each else None for each in (since, until))
    with terminal.refusing(UHPError):
        rows = usage.report(options.settings(**flags), principal, first, last)
    if output_format == "json":
        terminal.say_json({"usage": [row._asdict() for row in rows]})
    elif output_format == "csv":
        _write_csv([usage.COLUMNS, *rows])
    elif rows:
        terminal.table([usage.COLUMNS, *([str(cell) for cell in row] for row in rows)])
    else:
        terminal.note("No usage is recorded.")


def _write_csv(rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: object) -> str:
    """Return a cell that neither a terminal nor a spreadsheet takes for a command."""
    text = terminal.printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
