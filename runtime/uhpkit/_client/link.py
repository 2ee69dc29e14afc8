"""What a client knows about its server, and single requests to it."""

import re
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, TypeVar

from uhpkit._client import retries
from uhpkit._client.failures import WrongVersion, never_connected
from uhpkit._client.steps import Call, Flow, cleaning_up, offload, once
from uhpkit_api import _operations, errors, models
from uhpkit_api._support.api import Operation, Upload

T = TypeVar("T")

VERSION = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_DISCOVERY_RETRIES = 3
_CHUNK_BYTES = 256 * 1024


def _rewindable(upload: Upload, copies: ExitStack) -> Flow[Upload]:
    """A pipe has no length to declare, and could not be sent a second time."""
    if (yield from offload(upload.file.seekable)):
        return upload

    def new_copy() -> BinaryIO:
        return copies.enter_context(tempfile.TemporaryFile())

    copy = yield from offload(new_copy)
    read = partial(upload.file.read, _CHUNK_BYTES)
    while chunk := (yield from offload(read, abandon_on_cancel=True)):
        yield from offload(partial(copy.write, chunk))
    yield from offload(partial(copy.seek, 0))
    return Upload(copy, upload.filename, upload.media_type)


class Link:
    def __init__(self, wanted_version: str, policy: retries.Policy) -> None:
        self.policy = policy
        self.version: str | None = None
        self.is_negotiated = False
        self._wanted = wanted_version
        self._capabilities: Mapping[str, object] = {}
        self._may_discover_later = False

    def negotiate(self, *, again: bool = False) -> Flow[None]:
        """`again` gives another try to a discovery that failed in a passing way."""
        if self.is_negotiated and not (again and self._may_discover_later):
            return
        found = yield from self._discover()
        if found:
            self.version = self._choose(found.versions)
            if self.version != found.default_version:  # Capabilities go by version.
                found = (yield from self._discover()) or found
            self._capabilities = found.capabilities.model_dump()
        self.is_negotiated = True

    def _discover(self) -> Flow[models.Discovery | None]:
        most = min(self.policy.max_retries, _DISCOVERY_RETRIES)
        call = Call(_operations.GET_DISCOVERY, {})
        self._may_discover_later = False
        try:
            policy = replace(self.policy, max_retries=most)
            found: models.Discovery = yield from policy.persist(lambda: once(call))
        except (errors.APIError, errors.TransportError, errors.ProtocolError) as error:
            is_absent = never_connected(error) and not self.is_negotiated
            if is_absent or isinstance(error, WrongVersion):
                raise
            self._may_discover_later = retries.is_transient(error)
            return None
        return found

    def _choose(self, offered: list[str]) -> str:
        dates = filter(VERSION.fullmatch, offered)
        if usable := [each for each in dates if each <= self._wanted]:
            return max(usable)
        raise errors.UnsupportedProtocolVersionError(
            f"The server has {', '.join(offered)}, but not {self._wanted} or older.",
            detail={"supported": offered},
        )

    def check_echo(self, sent: str | None, echoed: str | None) -> None:
        if sent and echoed and echoed != sent:
            raise WrongVersion(f"Asked for UHP {sent}, but was answered in {echoed!r}")

    def supports(self, capability: str) -> Flow[bool]:
        yield from self.negotiate(again=True)
        return self.has(capability)

    def has(self, capability: str) -> bool:
        return self._capabilities.get(capability) is True

    def require(self, capability: str) -> Flow[None]:
        if not (yield from self.supports(capability)):  # VER-4
            raise errors.ArgumentError(f"the server does not offer {capability}")

    def call(self, operation: Operation[T], /, **arguments: Any) -> Flow[T]:
        """Any operation, tried again where that is safe."""
        try:
            yield from self.negotiate()
        except errors.UnsupportedProtocolVersionError:
            if operation is not _operations.GET_DISCOVERY:  # It shows what there is.
                raise
        named = {each.argument: None for each in operation.parameters} | arguments
        call = Call(operation, named)
        result: T
        if any(isinstance(each, Upload) for each in named.values()):
            result = yield from cleaning_up(partial(self._send_files, call))
        else:
            result = yield from self._persist(call, lambda: once(call))
        return result

    def _send_files(self, call: Call, copies: ExitStack) -> Flow[Any]:
        arguments, starts = dict(call.arguments), []
        for name, value in call.arguments.items():
            if isinstance(value, Upload):
                arguments[name] = upload = yield from _rewindable(value, copies)
                starts.append((upload.file, (yield from offload(upload.file.tell))))

        def attempt() -> Flow[Any]:
            for file, start in starts:
                yield from offload(partial(file.seek, start))
            return (yield Call(call.operation, arguments))

        return (yield from self._persist(call, attempt))

    def _persist(self, call: Call, attempt: Callable[[], Flow[Any]]) -> Flow[Any]:
        is_keyed = call.arguments.get("idempotency_key") and self.has("idempotency")
        is_repeatable = bool(is_keyed) or retries.is_repeatable(call)
        return (yield from self.policy.persist(attempt, is_repeatable=is_repeatable))
