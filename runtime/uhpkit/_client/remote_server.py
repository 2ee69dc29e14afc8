"""Version negotiation, capabilities, and single requests with their retries."""

import re
import tempfile
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, TypeVar

from uhpkit._client import failures
from uhpkit._client.retries import RetryPolicy
from uhpkit._client.steps import Flow, offload, send, with_cleanup
from uhpkit_api import _operations, errors, models
from uhpkit_api._support.api import Operation, Upload

T = TypeVar("T")

VERSION = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_MAX_DISCOVERY_RETRIES = 3
_CHUNK_BYTES = 256 * 1024
# Doing one of these twice does no more than doing it once, or leaves a spare upload.
_REPEATABLE_POSTS = (
    _operations.CANCEL_RESPONSE,
    _operations.ACTIVATE_ENVIRONMENT_VERSION,
    _operations.UPLOAD_FILE,
    _operations.CREATE_MEMORY_GRANT,
    _operations.GRAPH_MEMORY,
    _operations.RECALL_MEMORY,
)
# Each of these gets an idempotency key, where the capability says that it is honoured
# (HKEY-5, MEM-72). On a memory's other writes, some servers take a key and ignore it.
_KEYED_BY_DEFAULT = {
    _operations.CREATE_HARNESS.id: "harness_idempotency",
    _operations.OBSERVE_MEMORY.id: "memories",
    _operations.REMEMBER_RECORD.id: "memories",
}


class RemoteServer:
    """A server as flows see it: what is known of it, and how to call it."""

    def __init__(self, wanted_version: str, retry_policy: RetryPolicy) -> None:
        self.retry_policy = retry_policy
        self.version: str | None = None
        """The negotiated version, or None if the server's discovery is unreadable."""
        self.is_negotiated = False
        self._wanted_version = wanted_version
        self._capabilities: Mapping[str, object] = {}
        self._may_discover_later = False

    def negotiate(self, *, again: bool = False) -> Flow[None]:
        """Choose a version and learn its capabilities, unless that has been done.

        `again` gives another try to a discovery that met a transient error.
        """
        if self.is_negotiated and not (again and self._may_discover_later):
            return
        discovery = yield from self._discover()
        if discovery:
            self.version = self._choose_version(discovery.versions)
            if self.version != discovery.default_version:  # Capabilities go by version.
                discovery = (yield from self._discover()) or discovery
            self._capabilities = discovery.capabilities.model_dump()
        self.is_negotiated = True

    def _discover(self) -> Flow[models.Discovery | None]:
        max_retries = min(self.retry_policy.max_retries, _MAX_DISCOVERY_RETRIES)
        policy = replace(self.retry_policy, max_retries=max_retries)
        self._may_discover_later = False
        try:
            return (yield from policy.run(lambda: send(_operations.GET_DISCOVERY, {})))
        except (errors.APIError, errors.TransportError, errors.ProtocolError) as error:
            is_absent = failures.never_connected(error) and not self.is_negotiated
            if is_absent or isinstance(error, failures.WrongVersion):
                raise
            self._may_discover_later = failures.is_transient(error)
            return None

    def _choose_version(self, offered: list[str]) -> str:
        wanted = self._wanted_version
        usable = [v for v in offered if VERSION.fullmatch(v) and v <= wanted]
        if not usable:
            raise errors.UnsupportedProtocolVersionError(
                f"The server has {', '.join(offered)}, but not {wanted} or older.",
                detail={"supported": offered},
            )
        return max(usable)

    def has(self, capability: str) -> bool:
        """Whether the server is known to have a capability, without asking it."""
        return self._capabilities.get(capability) is True

    def supports(self, capability: str) -> Flow[bool]:
        """Whether the server has a capability, asking it if need be."""
        yield from self.negotiate(again=True)
        return self.has(capability)

    def require(self, capability: str) -> Flow[None]:
        """Raise `ArgumentError` unless the server has a capability (VER-4)."""
        if not (yield from self.supports(capability)):
            raise errors.ArgumentError(f"the server does not offer {capability}")

    def call(self, operation: Operation[T], /, **given: Any) -> Flow[T]:
        """Call any operation, and retry it where that is safe."""
        try:
            yield from self.negotiate()
        except errors.UnsupportedProtocolVersionError:
            if operation is not _operations.GET_DISCOVERY:  # It shows what there is.
                raise
        arguments = {each.argument: None for each in operation.parameters} | given
        if operation.id in _KEYED_BY_DEFAULT and self._honours_keys(operation):
            arguments["idempotency_key"] = (
                arguments["idempotency_key"] or uuid.uuid4().hex
            )
        if any(isinstance(each, Upload) for each in arguments.values()):
            return (
                yield from with_cleanup(partial(self._upload, operation, arguments))
            )
        return (yield from self._send(operation, arguments))

    def _honours_keys(self, operation: Operation[Any]) -> bool:
        """Whether an idempotency key makes it safe to send this again."""
        return self.has(_KEYED_BY_DEFAULT.get(operation.id, "idempotency"))

    def _upload(
        self, operation: Operation[T], arguments: dict[str, Any], cleanup: ExitStack
    ) -> Flow[T]:
        rewinds = []
        for name, value in list(arguments.items()):
            if isinstance(value, Upload):
                upload = yield from _make_seekable(value, cleanup)
                start = yield from offload(upload.file.tell)
                rewinds.append(partial(upload.file.seek, start))
                arguments[name] = upload
        return (yield from self._send(operation, arguments, rewinds))

    def _send(
        self,
        operation: Operation[T],
        arguments: dict[str, Any],
        rewinds: Sequence[Callable[[], object]] = (),
    ) -> Flow[T]:
        def attempt() -> Flow[T]:
            for rewind in rewinds:
                yield from offload(rewind)
            return (yield from send(operation, arguments))

        # Not DELETE: repeating one that worked would report that nothing was there.
        is_repeatable = (
            operation.method in ("GET", "PUT")
            or operation in _REPEATABLE_POSTS
            or (
                bool(arguments.get("idempotency_key")) and self._honours_keys(operation)
            )
        )
        return (yield from self.retry_policy.run(attempt, is_repeatable=is_repeatable))


def _make_seekable(upload: Upload, cleanup: ExitStack) -> Flow[Upload]:
    """Copy a pipe to a file, as it has no length to declare and cannot be sent twice."""
    if (yield from offload(upload.file.seekable)):
        return upload

    def create_copy() -> BinaryIO:
        return cleanup.enter_context(tempfile.TemporaryFile())

    copy = yield from offload(create_copy)
    read = partial(upload.file.read, _CHUNK_BYTES)
    while chunk := (yield from offload(read, abandon_on_cancel=True)):
        yield from offload(partial(copy.write, chunk))
    yield from offload(partial(copy.seek, 0))
    return Upload(copy, upload.filename, upload.media_type)
