"""What a client knows about its server, and single requests to it."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from uhpkit._client import retries
from uhpkit._client.failures import WrongVersion, never_connected
from uhpkit._client.steps import Call, Flow, Step
from uhpkit_api import _operations, errors, models
from uhpkit_api._support.api import Operation, Upload

T = TypeVar("T")

VERSION = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_DISCOVERY_RETRIES = 3


def _once(step: Step) -> Flow[Any]:
    return (yield step)


@contextmanager
def _rewindable(upload: Upload) -> Iterator[Upload]:
    """A pipe has no length to declare, and could not be sent a second time."""
    if upload.file.seekable():
        yield upload
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(upload.file, copy)
        copy.seek(0)
        yield Upload(copy, upload.filename, upload.media_type)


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
            found: models.Discovery = yield from policy.persist(lambda: _once(call))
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
        with ExitStack() as copies:
            for name, value in arguments.items():
                if isinstance(value, Upload):
                    named[name] = copies.enter_context(_rewindable(value))
            result: T = yield from self._persist(Call(operation, named))
        return result

    def _persist(self, call: Call) -> Flow[Any]:
        arguments = call.arguments
        files = [each.file for each in arguments.values() if isinstance(each, Upload)]
        starts = [file.tell() for file in files]

        def attempt() -> Flow[Any]:
            for file, start in zip(files, starts, strict=True):
                file.seek(start)
            return _once(call)

        is_keyed = arguments.get("idempotency_key") and self.has("idempotency")
        is_repeatable = bool(is_keyed) or retries.is_repeatable(call)
        return (yield from self.policy.persist(attempt, is_repeatable=is_repeatable))
