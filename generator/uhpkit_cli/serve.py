"""`uhpkit serve`"""

import logging
import pkgutil
import sys
import traceback
from pathlib import Path
from typing import Any

import click

from uhpkit import UHPError
from uhpkit._server.app import as_bases
from uhpkit._server.serving import serve
from uhpkit_cli import options, terminal


@click.command("serve")
@click.argument("harnesses", metavar="[MODULE:ATTR]...", nargs=-1)
@click.option("--host", help="[default: 127.0.0.1]")
@click.option("--port", type=int, help="0 picks a free one.  [default: 8000]")
@options.store_options
@click.option(
    "--set", "pairs", metavar="NAME=VALUE", multiple=True, help="Any setting."
)
def command(
    harnesses: tuple[str, ...],
    pairs: tuple[str, ...],
    config: Path | None,
    **flags: Any,
) -> None:
    """Serve harness functions from the current folder, or else the echo harness."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    given = {name: value for name, _, value in (pair.partition("=") for pair in pairs)}
    given |= {name: value for name, value in flags.items() if value is not None}
    with terminal.refusing(UHPError):
        settings = options.settings(config, **given)
        serve(as_bases([_load(name) for name in harnesses]), settings, _greet)


def _load(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if not (module and attribute):
        raise click.UsageError(f"Write {name!r} as MODULE:ATTR, such as agent:agent.")
    sys.path.insert(0, str(Path.cwd()))
    try:
        return pkgutil.resolve_name(f"{module.removesuffix('.py')}:{attribute}")
    except Exception as error:  # noqa: BLE001  # The user's module can raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [each for each in frames if each.name == "<module>"]
        where = f" at {theirs[-1].filename}:{theirs[-1].lineno}" if theirs else ""
        problem = f"{type(error).__name__}{where}: {error}"
        raise UHPError(f"cannot load {name}: {problem}") from None


def _greet(url: str, token: str | None) -> None:
    terminal.note(f"Serving UHP at {url}")
    if token:
        terminal.note("This first token is shown only now. Try it:")
        terminal.say(f"export UHP_BASE_URL={url} UHP_API_KEY={token}")
        terminal.say(
            'curl -N "$UHP_BASE_URL/v1/responses" -H "Authorization: Bearer $UHP_API_KEY"'
            """ -d '{"input": "Hello there", "stream": true}'"""
        )
