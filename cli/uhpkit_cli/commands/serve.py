"""`uhpkit serve`"""

from typing import Any

import click

from uhpkit import UHPError
from uhpkit._process.server import serve
from uhpkit_cli import hosting, terminal


@click.command("serve")
@click.option("--host", help="[default: 127.0.0.1]")
@click.option("--port", type=int, help="0 picks a free one.  [default: 8000]")
@click.option(
    "--concurrency",
    type=int,
    help="Tasks at once, without --database. The rest wait.  [default: no limit]",
)
@hosting.harness_options
def command(**flags: Any) -> None:
    """Serve harness functions from the current folder, a program, or an ACP agent.

    With none of these, and no bases in the settings, serve the echo harness.
    With --database, workers run the tasks, and need the same harnesses.
    """
    with terminal.refusing(UHPError):
        bases, settings = hosting.assemble(**flags)
        serve(bases, settings, _greet)


def _greet(url: str, token: str | None, console: str | None) -> None:
    terminal.note(f"Serving UHP at {url}")
    if console:
        terminal.note(f"Open the console at {console}")
    if token:
        terminal.note("This first token is shown only now. Try it:")
        terminal.say(f"export UHP_BASE_URL={url} UHP_API_KEY={token}")
        terminal.say(
            'curl -N "$UHP_BASE_URL/v1/responses" -H "Authorization: Bearer $UHP_API_KEY"'
            """ -d '{"input": "Hello there", "stream": true}'"""
        )
