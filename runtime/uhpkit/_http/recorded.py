"""Makes replies of skeletons. What is large is sent piece by piece, and never joined."""

from collections.abc import AsyncIterator, Sequence

from uhpkit._store import skeletons
from uhpkit._store.skeletons import PIECE_BYTES
from uhpkit._tasks.response.reading import OutputReader
from uhpkit._util.pacing import take_turn
from uhpkit_api._support.replying import ChunkedEvent, ChunkedJson
from uhpkit_api.server import RecordedEvents, RecordedJson

# A reader that keeps up with a task gets no more at once, and need not wait its turn.
_FEW_EVENTS = 32
# A reader that has stalled holds a few copies of its last write.
_WRITE_BYTES = 64 * 1024


def body(skeleton: bytes, reader: OutputReader) -> RecordedJson:
    """Return the reply for a response's body."""
    if len(skeleton) <= PIECE_BYTES and skeletons.is_whole(skeleton):
        return RecordedJson(skeleton)
    return ChunkedJson(
        chunks=reader.chunks(skeleton), size=skeletons.whole_size(skeleton)
    )


async def events(
    batch: Sequence[bytes], first_id: int | None, reader: OutputReader
) -> AsyncIterator[RecordedEvents]:
    """Yield a batch of events in writes of a bounded size."""
    if len(batch) > _FEW_EVENTS:
        await take_turn()
    if 0 < sum(map(len, batch)) <= PIECE_BYTES and (plain := skeletons.as_plain(batch)):
        yield RecordedEvents(plain, first_id)
        return
    ready: list[bytes] = []
    ready_bytes = 0
    for skeleton in batch:
        is_whole = skeletons.is_whole(skeleton)
        size = len(skeleton) if is_whole else skeletons.whole_size(skeleton)
        if ready and (size is None or ready_bytes + size > _WRITE_BYTES):
            yield RecordedEvents(ready, first_id)
            first_id = _advanced(first_id, len(ready))
            ready, ready_bytes = [], 0
            await take_turn()
        if size is None or size > PIECE_BYTES:
            yield ChunkedEvent(first_id=first_id, chunks=reader.chunks(skeleton))
            first_id = _advanced(first_id, 1)
        else:
            ready.append(skeleton if is_whole else await reader.whole(skeleton))
            ready_bytes += size
    if ready:
        yield RecordedEvents(ready, first_id)


def _advanced(event_id: int | None, count: int) -> int | None:
    return None if event_id is None else event_id + count
