"""Edits a harness without undoing anyone else's edit."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import DecodedReply, Flow, SendRequest
from uhpkit_api import errors, models
from uhpkit_api._operations import GET_HARNESS, UPDATE_HARNESS

HarnessEdit: TypeAlias = Callable[[models.HarnessCreate], models.HarnessCreate]


def edit(
    server: RemoteServer, harness_id: str, change: HarnessEdit
) -> Flow[models.Harness]:
    """Change a harness's configuration, starting again if it changes meanwhile."""
    yield from server.negotiate()
    for _ in range(server.retry_policy.max_retries):
        with suppress(errors.PreconditionFailedError):  # ETAG-3
            return (yield from _edit_once(server, harness_id, change))
    return (yield from _edit_once(server, harness_id, change))


def _edit_once(
    server: RemoteServer, harness_id: str, change: HarnessEdit
) -> Flow[models.Harness]:
    """Read a harness, and write it back changed unless someone else has written it."""

    def fetch() -> Flow[DecodedReply]:
        reply: DecodedReply = yield SendRequest(GET_HARNESS, {"harness_id": harness_id})
        return reply

    harness, etag = yield from server.retry_policy.run(fetch)
    # A proxy that compresses answers weakens their tags, and a weak one never matches.
    is_strong = etag is not None and etag.startswith('"')
    return (
        yield from server.call(
            UPDATE_HARNESS,
            harness_id=harness_id,
            body=change(_configuration_of(harness)),
            if_match=etag if is_strong else None,
        )
    )


def _configuration_of(harness: models.Harness) -> models.HarnessCreate:
    """What to write for a harness to stay as it is. A PUT clears what it lacks (HARN-4)."""
    names = harness.model_fields_set & models.HarnessCreate.model_fields.keys()
    known = {name: getattr(harness, name) for name in names}
    return models.HarnessCreate(**(harness.model_extra or {}) | known)
