"""Lists a server's sessions, page by page."""

from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import Emit, Flow
from uhpkit_api import errors
from uhpkit_api._operations import LIST_SESSIONS

PAGE_SIZE = 100


def list_all(server: RemoteServer, harness_id: str | None) -> Flow[None]:
    """Emit every session, or every session of one harness."""
    yield from server.require("session_listing")
    used_cursors: set[str | None] = set()
    cursor = None
    while cursor not in used_cursors:
        used_cursors.add(cursor)
        page = yield from server.call(
            LIST_SESSIONS, limit=PAGE_SIZE, cursor=cursor, harness=harness_id
        )
        for session in page.sessions:
            yield Emit(session)
        cursor = page.next_cursor
        if not cursor:
            return
    raise errors.ProtocolError("The server's pages of sessions go round in a circle")
