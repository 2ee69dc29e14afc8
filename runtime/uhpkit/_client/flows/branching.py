"""Makes sure that a branch is a new session (BRANCH-13)."""

from contextlib import suppress

from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import Flow
from uhpkit_api import errors, models
from uhpkit_api._operations import CANCEL_RESPONSE, GET_RESPONSE


def source_session(
    server: RemoteServer, source: models.Response | str
) -> Flow[str | None]:
    """The session of the response to branch from, if that can be read."""
    if isinstance(source, str):
        try:
            source = yield from server.call(GET_RESPONSE, response_id=source)
        except errors.APIError as error:
            if error.status != 404:
                raise
            return None  # A response that was not stored may still be a source.
    return source.metadata.session_id if source.metadata else None


def verify(
    server: RemoteServer,
    started: models.Response,
    source_id: str | None,
    source_session_id: str | None,
) -> Flow[None]:
    """Raise unless a task runs in a branch. If it does not, try to stop it first."""
    if _is_branch(started, source_id, source_session_id):
        return
    # A stream's first event may come before the server has filled in the metadata.
    with suppress(errors.UHPError):
        reread = yield from server.call(GET_RESPONSE, response_id=started.id)
        if _is_branch(reread, source_id, source_session_id):
            return
    with suppress(errors.UHPError):
        yield from server.call(CANCEL_RESPONSE, response_id=started.id)
    raise errors.ProtocolError(
        f"The server did not run {started.id} as a branch of {source_id}. "
        "It was asked to stop, and may have changed that response's session"
    )


def _is_branch(
    response: models.Response, source_id: str | None, source_session_id: str | None
) -> bool:
    metadata = response.metadata
    if not metadata or metadata.session_id in (None, source_session_id):
        return False
    return metadata.branched_from == source_id
