"""The options and the client of commands that call a server."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click
from pydantic import BaseModel, ValidationError

from uhpkit import APIError, Client, UHPError
from uhpkit._client import invalid_argument, never_connected
from uhpkit_cli import progress, terminal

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
    with terminal.refusing(UHPError), ExitStack() as cleanup:
        if sys.stderr and sys.stderr.isatty():
            options["http_client"] = cleanup.enter_context(progress.http_client())
        client = cleanup.enter_context(Client(base_url, api_key, **options))
        try:
            if for_memories and not client.supports("memories"):
                raise UHPError("the server does not offer memories")
            yield client
        except UHPError as error:
            raise UHPError(explain(error, base_url)) from error


def with_client(
    *capabilities: str, for_memories: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the usual options, and a client as its first argument.

    The command is refused if the server lacks one of the capabilities.
    """

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def connect(base_url: str, api_key: str | None, **arguments: Any) -> None:
            with connected(base_url, api_key, for_memories=for_memories) as client:
                for capability in capabilities:
                    require(client, capability)
                try:
                    function(client, **arguments)
                except ValidationError as error:
                    raise invalid_argument(error) from None

        return server_options(json_option(connect))

    return decorate


def require(client: Client, capability: str) -> None:
    """Refuse to go on unless the server has a capability."""
    if not client.supports(capability):
        client.get_discovery()  # If this fails, its error is the better explanation.
        raise UHPError(f"the server does not offer {capability}")


@contextmanager
def relying_on(client: Client, capability: str) -> Iterator[None]:
    """Try something that a server may do undeclared, and explain if it has no route."""
    try:
        yield
    except APIError as error:
        if error.status in (404, 405, 501) and error.code != "session_not_found":
            require(client, capability)
        raise


def report(result: BaseModel, as_json: bool, line: str) -> None:
    """Print what a server answered, whole as JSON or else as one line."""
    if as_json:
        terminal.say_json(result.model_dump())
    else:
        terminal.say(line)


def report_deletions(
    ids: Iterable[str], delete: Callable[[str], BaseModel], as_json: bool
) -> None:
    """Delete each of some things, and say which went, even if a later one fails."""
    deleted = []
    try:
        for each in dict.fromkeys(ids):
            deleted.append({"id": each} | delete(each).model_dump())
            if not as_json:
                terminal.say(f"{each}: deleted")
    finally:
        if as_json and deleted:
            terminal.say_json({"data": deleted})


def explain(error: UHPError, base_url: str) -> str:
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
