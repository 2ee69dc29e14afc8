"""`uhpkit check`"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from uhpkit import UHPError, check
from uhpkit._check import chapters
from uhpkit._check.formats import FORMATS
from uhpkit._check.runner import DEFAULT_TIMEOUT, log
from uhpkit_cli import remote, terminal

_INTERRUPTED = 130


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        terminal.note(record.getMessage())


@contextmanager
def _showing_progress() -> Iterator[None]:
    handler, level = _Progress(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _list_checks(context: click.Context, _: Any, is_wanted: bool) -> None:
    if is_wanted:
        terminal.table(
            [("check", "rule", "official", "needs", "expects")]
            + [
                (c.name, c.rule, " ".join(c.official), " ".join(c.all_needs), c.summary)
                for c in chapters.CHECKS
            ]
        )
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
@click.option("--format", "form", type=click.Choice(list(FORMATS)), default="text")
@click.option(
    "--list",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_list_checks,
    help="List all checks, and run none.",
)
def command(
    base_url: str,
    api_key: str | None,
    second_api_key: str | None,
    harness: str | None,
    only: tuple[str, ...],
    timeout: float,
    form: str,
) -> None:
    """Test a server's behaviour. This runs real tasks on it."""
    try:
        with terminal.refusing(UHPError), _showing_progress():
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
        raise SystemExit(_INTERRUPTED) from None
    click.echo(FORMATS[form](report))
    raise SystemExit(1 if report.failures else 0)
