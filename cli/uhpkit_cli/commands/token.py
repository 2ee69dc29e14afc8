"""`uhpkit token`"""

import re
import time
from datetime import UTC, datetime
from typing import Any

import click

from uhpkit import UHPError
from uhpkit._process import tokens
from uhpkit_cli import options, terminal

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 24 * 3600}
_MAX_DAYS = 36500
_MAX_LABEL_LENGTH = 200


@click.group("token")
def command() -> None:
    """Manage a server's tokens. Changes take effect at once, while it runs."""


def _lifetime(_context: object, _option: object, text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"([0-9]{1,12})([smhd])", text)
    if not found:
        raise click.BadParameter("give a whole number and s, m, h or d, such as 30d.")
    seconds = int(found[1]) * _SECONDS_IN[found[2]]
    if not 0 < seconds <= _MAX_DAYS * _SECONDS_IN["d"]:
        raise click.BadParameter(f"give a time from 1s to {_MAX_DAYS}d.")
    return seconds


def _label(_context: object, _option: object, text: str | None) -> str | None:
    if text and not (text.isprintable() and len(text) <= _MAX_LABEL_LENGTH):
        raise click.BadParameter(
            f"give at most {_MAX_LABEL_LENGTH} printable characters."
        )
    return text or None


@command.command()
@click.argument("name")
@click.option("--label", callback=_label, help="What the token is for.")
@click.option(
    "--expires-in",
    metavar="TIME",
    callback=_lifetime,
    help="How long it lasts, such as 90m, 12h or 30d.",
)
@click.option("--read-only", is_flag=True, help="Refuse its writes.")
@click.option(
    "--operator",
    is_flag=True,
    help="Let it list and cancel anyone's tasks, and read everyone's usage.",
)
@options.store_options
def create(
    name: str,
    label: str | None,
    expires_in: int | None,
    read_only: bool,
    operator: bool,
    **flags: Any,
) -> None:
    """Print a new token for the principal NAME. Only its hash is kept."""
    if not (name.isprintable() and name.strip()):
        raise click.UsageError("NAME must be printable text.")
    chosen = tokens.TokenOptions(label, expires_in, read_only, operator)
    with terminal.refusing(UHPError):
        terminal.say(tokens.create(options.settings(**flags), name, chosen))


@command.command("list")
@click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, with each time of last use."
)
@options.store_options
def list_tokens(as_json: bool, **flags: Any) -> None:
    """List each token's id, date, state and principal, and any options that it has."""
    with terminal.refusing(UHPError):
        found = tokens.every(options.settings(**flags))
    now = time.time()
    if as_json:
        terminal.say_json({"tokens": [_as_json(each, now) for each in found]})
        return
    for token in found:
        terminal.say(_as_line(token, now))


def _timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _as_line(token: tokens.Token, now: float) -> str:
    created = datetime.fromtimestamp(token.created_at, UTC).date()
    # Programs parse these lines, so a token with no options gets no further columns.
    columns = [token.id, str(created), f"{token.state(now):7}", token.principal]
    if token.is_read_only:
        columns.append("read-only")
    if token.is_operator:
        columns.append("operator")
    if token.expires_at:
        columns.append(f"expires={_timestamp(token.expires_at)}")
    if token.label:
        columns.append(f"label={token.label}")
    return "  ".join(columns)


def _as_json(token: tokens.Token, now: float) -> dict[str, object]:
    return {
        "id": token.id,
        "principal": token.principal,
        "state": token.state(now),
        "label": token.label,
        "read_only": bool(token.is_read_only),
        "operator": bool(token.is_operator),
        "created_at": _timestamp(token.created_at),
        "expires_at": _timestamp(token.expires_at),
        "last_used_at": _timestamp(token.last_used_at),
        "revoked_at": _timestamp(token.revoked_at),
    }


@command.command()
@click.argument("which")
@options.store_options
def revoke(which: str, **flags: Any) -> None:
    """Revoke a token, given its id or itself, or all the tokens of a principal."""
    with terminal.refusing(UHPError):
        count = tokens.revoke(options.settings(**flags), which)
    if not count:
        raise click.UsageError("No token matches; see 'uhpkit token list'.")
    terminal.note(f"Revoked {count}.")
