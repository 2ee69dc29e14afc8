# uhpkit generated this reply_forms.py. Do not edit it.
"""Describes an operation's replies: one for each status and media type that it declares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias, TypeVar

if TYPE_CHECKING:
    from .api import JsonCodec

ResultKind: TypeAlias = Literal["call", "stream", "download"]
"""A way for a client to take a reply: as a value, as events or as bytes."""

Bytes: TypeAlias = bytes
"""For the hints of a client that has a method named `bytes`."""

JSON = "application/json"
EVENT_STREAM = "text/event-stream"
# One event may hold a whole response.
MAX_EVENT_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True)
class Redirect:
    """A reply that sends the caller elsewhere. A client does not follow it."""

    location: str
    """A URL, which may be relative to that of the request."""


@dataclass(frozen=True)
class Reply:
    """One form that an answer may take."""

    status: int | str
    """A code, a range such as `2XX`, or `default`."""
    media_type: str = ""

    def is_taken_by(self, kind: ResultKind) -> bool:
        """Whether a client's method of this kind gives this reply to its caller."""
        return kind == "call"


@dataclass(frozen=True)
class EmptyReply(Reply):
    """A reply that is declared with no content."""


@dataclass(frozen=True, kw_only=True)
class JsonReply(Reply):
    """A reply of one JSON value."""

    codec: "JsonCodec"


@dataclass(frozen=True)
class BytesReply(Reply):
    """A reply that is passed on without being parsed."""

    is_result: bool = False
    """Whether a plain call returns it too, as its status has nothing else to offer."""
    is_undeclared: bool = False
    """Whether the document has only JSON here, which a plain call goes on expecting."""

    def is_taken_by(self, kind: ResultKind) -> bool:
        return kind == "download" or (kind == "call" and self.is_result)


@dataclass(frozen=True)
class RedirectReply(Reply):
    """A reply with a `Location`."""

    is_result: bool = False
    """Whether a client returns it. Beside a 2xx, it raises it as an error."""

    def is_taken_by(self, kind: ResultKind) -> bool:
        return kind == "call" and self.is_result


class InvalidItemError(Exception):
    """An item of a stream is not JSON, or breaks its schema."""

    def __init__(self, content: bytes, failure: ValueError) -> None:
        super().__init__(content, failure)
        self.content = content
        self.failure = failure


class StreamDecoder(ABC):
    """Finds the typed items of one stream, or raises `InvalidItemError`."""

    @abstractmethod
    def feed(self, piece: Any) -> Iterable[Any]:
        """The items that a server-sent event, or else a chunk of bytes, completes."""

    def finish(self) -> Iterable[Any]:
        """The items that the end of the stream completes."""
        return ()


@dataclass(frozen=True)
class StreamReply(Reply, ABC):
    """A reply of many items, each of which is sent as soon as it is ready."""

    is_event_stream: ClassVar[bool] = True

    def is_taken_by(self, kind: ResultKind) -> bool:
        return kind == "stream"

    @abstractmethod
    def decoder(self, version: str | None) -> StreamDecoder:
        """Start to read a stream that was sent under a protocol version."""

    @abstractmethod
    def encode(self, item: object, event_id: int | None) -> bytes:
        """Validate an item, and return what is sent for it."""

    def frame(self, payloads: Sequence[bytes], first_id: int | None) -> bytes:
        """What is sent for some items that are one-line JSON already."""
        if first_id is None:
            return b"".join([b"data: %b\n\n" % each for each in payloads])
        numbered = enumerate(payloads, first_id)
        return b"".join([b"id: %d\ndata: %b\n\n" % each for each in numbered])


ReplyT = TypeVar("ReplyT", bound=Reply)


def with_status(replies: Sequence[ReplyT], status: int) -> list[ReplyT]:
    """The replies for a status: those of its code, else its range, else the default."""
    for key in (status, f"{status // 100}XX", "default"):
        found = [each for each in replies if each.status == key]
        if found:
            return found
    return []


def with_media_type(replies: Iterable[ReplyT], content_type: str) -> list[ReplyT]:
    """The replies whose media types cover a Content-Type, the most specific first."""
    found = [each for each in replies if _covers(each.media_type, content_type)]
    return sorted(found, key=lambda r: (r.media_type.count("*"), -len(r.media_type)))


def essence(media_type: str) -> str:
    """A media type in lower case, without its parameters."""
    return media_type.partition(";")[0].strip().lower()


@lru_cache(maxsize=256)
def _covers(declared: str, actual: str) -> bool:
    if not (declared and actual and _parameters(declared) <= _parameters(actual)):
        return False
    start, wildcard, end = essence(declared).replace("*/*", "*").partition("*")
    if wildcard:
        return essence(actual).startswith(start) and essence(actual).endswith(end)
    return essence(actual) == start


def _parameters(media_type: str) -> set[str]:
    return set(media_type.lower().replace(" ", "").replace('"', "").split(";")[1:])
