"""`uhpkit sessions` lists, shows, cancels and deletes sessions."""

from itertools import islice

import click

from uhpkit import APIError, Client, UHPError
from uhpkit_cli import remote, terminal


@click.group("sessions")
def command() -> None:
    """List, show, cancel and delete a server's sessions."""


@command.command("list")
@remote.server_options
@remote.json_option
@click.option("--harness", metavar="ID")
@click.option("--limit", type=click.IntRange(1, 2**31), help="[default: all]")
def list_sessions(
    base_url: str,
    api_key: str | None,
    as_json: bool,
    harness: str | None,
    limit: int | None,
) -> None:
    """List sessions, in the server's order."""
    with remote.connected(base_url, api_key) as client:
        found = list(islice(client.sessions(harness_id=harness), limit))
    if as_json:
        terminal.say_json({"sessions": [each.model_dump() for each in found]})
    else:
        rows = [(each.id, each.status, each.title) for each in found]
        terminal.table([("ID", "STATUS", "TITLE"), *rows])


@command.command()
@click.argument("session_id")
@remote.server_options
@remote.json_option
def show(session_id: str, base_url: str, api_key: str | None, as_json: bool) -> None:
    """Show a session's turns, and where it branched from."""
    with remote.connected(base_url, api_key) as client:
        found = client.get_session_turns(session_id)
        if as_json:
            terminal.say_json(found.model_dump())
            return
        if client.supports("session_branching"):
            _show_source(client, session_id)
    for turn in found.turns or ():
        origin = " (imported)" if turn.imported else ""
        terminal.say(f"{turn.id}: {turn.status}{origin}")
        for mark, text in ((">", turn.user), (" ", turn.assistant)):
            for line in (text or "").expandtabs().splitlines():
                terminal.say(f"  {mark} {line}")


def _show_source(client: Client, session_id: str) -> None:
    source = client.get_session(session_id).branched_from
    if source:
        place = f"turn {source.turn} of" if source.turn else "in"
        terminal.say(f"branched from {source.response_id}, {place} {source.session_id}")


@command.command()
@click.argument("session_id")
@remote.server_options
def cancel(session_id: str, base_url: str, api_key: str | None) -> None:
    """Stop a session's running task."""
    with remote.connected(base_url, api_key) as client:
        status = client.cancel_session(session_id).status
    terminal.say(f"{session_id}: {status or 'asked to stop'}")


@command.command()
@click.argument("session_ids", metavar="SESSION_ID...", nargs=-1, required=True)
@remote.server_options
def delete(session_ids: tuple[str, ...], base_url: str, api_key: str | None) -> None:
    """Delete sessions for good, with their turns and files."""
    with remote.connected(base_url, api_key) as client:
        for session_id in session_ids:
            _delete(client, session_id)
            terminal.say(f"{session_id}: deleted")


def _delete(client: Client, session_id: str) -> None:
    for delete_at in (client.delete_session, client.delete_trace):  # SESS-13
        try:
            delete_at(session_id)
            return
        except APIError as error:
            if error.status not in (404, 405) or error.code == "session_not_found":
                raise
    raise UHPError(f"the server has no {session_id}, or cannot delete sessions")
