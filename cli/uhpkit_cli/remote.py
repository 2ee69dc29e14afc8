"""The options and the client of commands that call a server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click

from uhpkit import APIError, Client, UHPError
from uhpkit._client import never_connected
from uhpkit_cli import terminal

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def server_options(command: F) -> F:
    """Give a command --base-url and --api-key."""
    base_url = click.option(
        "--base-url", envvar="UHP_BASE_URL", show_envvar=True, required=True
    )
    api_key = click.option("--api-key", envvar="UHP_API_KEY", show_envvar=True)
    return base_url(api_key(command))


@contextmanager
def connected(
    base_url: str, api_key: str | None, *, for_memories: bool = False
) -> Iterator[Client]:
    """Open a client whose errors end the command with one line and status 2."""
    options: dict[str, Any] = {}
    if for_memories:  # The client's default version is older than Memories.
        options["protocol_version"] = "2026-10-19"
    with terminal.refusing(UHPError), Client(base_url, api_key, **options) as client:
        try:
            if for_memories and not client.supports("memories"):
                raise UHPError("the server does not offer memories")
            yield client
        except UHPError as error:
            raise UHPError(_explain(error, base_url)) from error


def _explain(error: UHPError, base_url: str) -> str:
    """An error's message, with advice where the cause is a common slip."""
    url = urlsplit(base_url)
    if never_connected(error):
        host = url.netloc.rpartition("@")[2]  # Without any password.
        return f"cannot connect to {host}: {error.__cause__}"
    status = error.status if isinstance(error, APIError) else None
    if status == 401:
        return f"{error}; check --api-key or UHP_API_KEY"
    if status == 404 and url.path.rstrip("/").endswith("/v1"):
        return f"{error}; try the base URL without /v1"
    return str(error)
