"""Options that name a server's settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from uhpkit import _settings

F = TypeVar("F", bound=Callable[..., Any])

_DEFAULT_CONFIG = Path("uhpkit.toml")


def store_options(command: F) -> F:
    """Add the options that say where a server's store and settings are."""
    data_dir = click.option(
        "--data-dir",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where everything is stored.  [default: .uhpkit]",
    )
    config = click.option(
        "--config",
        type=click.Path(dir_okay=False, path_type=Path),
        help=f"A TOML file of settings.  [default: {_DEFAULT_CONFIG}, if it exists]",
    )
    database = click.option(
        "--database",
        metavar="URL",
        help="postgresql://..., which many processes can share.  [default: SQLite]",
    )
    return data_dir(database(config(command)))


def settings(config: Path | None, **given: Any) -> _settings.Settings:
    """Load the settings, from `config` or else from the current folder's file."""
    default = _DEFAULT_CONFIG if _DEFAULT_CONFIG.exists() else None
    return _settings.load(config or default, given)
