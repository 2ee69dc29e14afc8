"""`uhpkit check`, which tests the behaviour of a UHP server from outside."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from uhpkit import UHPError, check
from uhpkit._check.cli import DEFAULT_TIMEOUT, FORMATS, list_checks
from uhpkit_cli import remote, terminal

_EXIT_INTERRUPTED = 130


@contextmanager
def _show_progress() -> Iterator[None]:
    """Print the checks' log messages to standard error, within the block."""
    log = logging.getLogger("uhpkit.check")
    level = log.level
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _print_list(context: click.Context, _: Any, is_wanted: bool) -> None:
    if is_wanted:
        terminal.table(list_checks())
        context.exit()


@click.command("check")
@remote.server_options
@click.option(
    "--second-api-key",
    envvar="UHP_SECOND_API_KEY",
    show_envvar=True,
    help="Another principal's key, for the isolation checks.",
)
@click.option("--harness", metavar="ID", help="The harness that runs the tasks.")
@click.option(
    "--only",
    multiple=True,
    metavar="NAME",
    help="A check, chapter, rule or official check id. Can be repeated.",
)
@click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    show_default=True,
    help="Seconds for each check.",
)
@click.option(
    "--format", "format_name", type=click.Choice(list(FORMATS)), default="text"
)
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_list,
    help="List all checks, and run none.",
)
def command(
    base_url: str,
    api_key: str | None,
    second_api_key: str | None,
    harness: str | None,
    only: tuple[str, ...],
    timeout: float,
    format_name: str,
) -> None:
    """Test a server's behaviour. This runs real tasks on it."""
    try:
        with terminal.refusing(UHPError), _show_progress():
            report = check.run(
                base_url,
                api_key,
                second_api_key=second_api_key,
                harness_id=harness,
                only=only,
                timeout=timeout,
            )
    except KeyboardInterrupt:
        terminal.note("Interrupted.")
        raise SystemExit(_EXIT_INTERRUPTED) from None
    click.echo(FORMATS[format_name](report))
    raise SystemExit(1 if report.failures else 0)
