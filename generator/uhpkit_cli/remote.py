"""Options that name a server to talk to."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def server_options(command: F) -> F:
    base_url = click.option(
        "--base-url", envvar="UHP_BASE_URL", show_envvar=True, required=True
    )
    api_key = click.option("--api-key", envvar="UHP_API_KEY", show_envvar=True)
    return base_url(api_key(command))
