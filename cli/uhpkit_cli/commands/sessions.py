"""`uhpkit sessions` lists, shows, follows, shares, cancels and deletes sessions."""

import shlex
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import click

from uhpkit import APIError, Client, Response, UHPError
from uhpkit._client import models
from uhpkit_cli import names, remote, task_options, terminal
from uhpkit_cli.groups import ListingGroup
from uhpkit_cli.reports import sessions as reports
from uhpkit_cli.running import Runner


@click.group("sessions", cls=ListingGroup)
def command() -> None:
    """Work with a server's sessions. The default is to list them.

    A SESSION is an id or a title. Except to share or delete it, the start of its title
    or the id of one of its responses will do.
    """


@command.command("list")
@click.option("--harness", metavar="NAME")
@click.option("--limit", type=click.IntRange(1, 2**31), help="[default: all]")
@remote.with_client()
def list_sessions(
    client: Client, as_json: bool, harness: str | None, limit: int | None
) -> None:
    """List sessions, in the server's order."""
    harness_id = harness and names.harness_id(client, harness)
    found = list(islice(client.sessions(harness_id=harness_id), limit))
    if as_json:
        terminal.say_json({"sessions": [each.model_dump() for each in found]})
    else:
        rows = [(each.id, each.status, each.title) for each in found]
        terminal.table([("ID", "STATUS", "TITLE"), *rows])


@command.command()
@click.argument("session")
@remote.with_client()
def show(client: Client, session: str, as_json: bool) -> None:
    """Show a session's turns, with why one failed or how far one is."""
    session_id = names.session_id(client, session)
    with remote.relying_on(client, "session_listing"):
        found = client.get_session_turns(session_id)
    turns = [
        (turn, _response_if_unfinished(client, turn)) for turn in found.turns or ()
    ]
    if as_json:
        detailed = [_turn_as_json(*each) for each in turns]
        terminal.say_json(found.model_dump() | {"turns": detailed})
        return
    if client.supports("session_branching"):
        _show_source(client, session_id)
    for turn, response in turns:
        reports.show_turn(turn, response)


def _response_if_unfinished(client: Client, turn: models.TurnItem) -> Response | None:
    if turn.status in ("completed", "cancelled"):
        return None
    try:
        return client.get_response(turn.id)
    except APIError as error:
        if error.status != 404:
            raise
        return None  # It was not stored, or has been deleted.


def _turn_as_json(turn: models.TurnItem, response: Response | None) -> dict[str, Any]:
    return turn.model_dump() | ({"response": response.model_dump()} if response else {})


def _show_source(client: Client, session_id: str) -> None:
    source = client.get_session(session_id).branched_from
    if source:
        place = f"turn {source.turn} of" if source.turn else "in"
        terminal.say(f"branched from {source.response_id}, {place} {source.session_id}")


@command.command()
@click.argument("session")
@task_options.save_option
@remote.with_client()
def follow(client: Client, session: str, save: Path | None, as_json: bool) -> None:
    """Show a session's latest task, or that of a response's id, as `run` would.

    Ctrl-C leaves the task running. Exit status is 1 unless the task completes.
    """
    response_id = names.response_id(client, session)
    runner = Runner(client, {}, save, as_json)
    try:
        response = runner.follow(response_id)
    except KeyboardInterrupt:
        terminal.note("")
        advice = f"uhpkit sessions cancel {shlex.quote(response_id)}"
        terminal.note(f"The task was not cancelled. To stop it: {advice}")
        raise SystemExit(1) from None
    if runner.converse(response).status != "completed":
        raise SystemExit(1)


@command.command()
@click.argument("session")
@task_options.save_option
@remote.with_client("files_output")
def files(client: Client, session: str, save: Path | None, as_json: bool) -> None:
    """List a session's files, or save them and print their paths."""
    session_id = names.session_id(client, session)
    if not save:
        found = client.list_session_files(session_id)
        if as_json:
            terminal.say_json(found.model_dump())
        else:
            reports.show_files(found.files)
        return
    saved = client.download_artifacts(session_id, save)
    if as_json:
        terminal.say_json({"saved": [str(path) for path in saved]})
        return
    for path in saved:
        terminal.say(path)
    if not saved:
        terminal.note("The session has no files.")


@command.command()
@click.argument("session")
@remote.with_client("session_sharing")
def share(client: Client, session: str, as_json: bool) -> None:
    """Print a link with which anyone can read a session, with no key."""
    shared = client.share_session(names.session_id(client, session, exact=True))
    shared.url = _absolute(shared.url, click.get_current_context().params["base_url"])
    remote.report(shared, as_json, shared.url)


def _absolute(link: str, base_url: str) -> str:
    """A share's link as a browser needs it, and without any password of the base URL."""
    base = urlsplit(base_url)
    prefix = base.path.rstrip("/")
    if link.startswith("/v1/") and not link.startswith(f"{prefix}/v1/"):
        link = prefix + link
    return urljoin(f"{base.scheme}://{base.netloc.rpartition('@')[2]}{prefix}/", link)


@command.command()
@click.argument("session")
@remote.with_client("session_sharing")
def unshare(client: Client, session: str, as_json: bool) -> None:
    """End every link to a session."""
    session_id = names.session_id(client, session)
    revoked = client.revoke_session_share(session_id)
    remote.report(revoked, as_json, f"{session_id}: not shared")


@command.command()
@click.argument("session")
@remote.with_client()
def cancel(client: Client, session: str, as_json: bool) -> None:
    """Stop a session's running task, or the task of a response's id."""
    stopped: Response | models.SessionCancelled
    with remote.relying_on(client, "cancellation"):
        if session.startswith("resp_"):
            target = session
            stopped = client.cancel_response(target)
        else:
            target = names.session_id(client, session)
            stopped = client.cancel_session(target)
    remote.report(stopped, as_json, f"{target}: {stopped.status or 'asked to stop'}")


@command.command()
@click.argument("sessions", metavar="SESSION...", nargs=-1, required=True)
@remote.with_client()
def delete(client: Client, sessions: tuple[str, ...], as_json: bool) -> None:
    """Delete sessions for good, with their turns and files."""
    ids = [names.session_id(client, each, exact=True) for each in sessions]
    remote.report_deletions(ids, partial(_delete, client), as_json)


def _delete(client: Client, session_id: str) -> models.SessionDeleted:
    for delete_at in (client.delete_session, client.delete_trace):  # SESS-13
        try:
            return delete_at(session_id)
        except APIError as error:
            if error.status not in (404, 405) or error.code == "session_not_found":
                raise
    raise UHPError(f"the server has no {session_id}, or cannot delete sessions")
