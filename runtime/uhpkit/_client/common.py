"""What the blocking and the asynchronous client share."""

import os
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import httpx2

from uhpkit._client import requests
from uhpkit._client.failures import RecoveryError
from uhpkit._client.link import VERSION, Link
from uhpkit._client.progress import Progress
from uhpkit._client.retries import Policy
from uhpkit._client.steps import Flow
from uhpkit._client.tasks import Tracker
from uhpkit_api import _operations, errors, models
from uhpkit_api._support.api import Operation
from uhpkit_api._support.calling import Http, _Connection

ClientT = TypeVar("ClientT")


class Common(_Connection[Http]):
    def __init__(
        self,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        protocol_version: str = "2026-09-28",
        timeout: float | None = 60,
        max_retries: int = 6,
        backoff: float = 0.25,
        http_client: Http | None = None,
    ) -> None:
        """`base_url` and `api_key` default to `UHP_BASE_URL` and `UHP_API_KEY`.

        `timeout` bounds each wait for bytes, never a task. `backoff` is the first pause
        between tries, in seconds. An `http_client` keeps its own timeout and its own
        cap on connections, and is yours to close.
        """
        if not (base_url := base_url or os.environ.get("UHP_BASE_URL")):
            raise errors.ArgumentError("give a base_url, or set UHP_BASE_URL")
        if not VERSION.fullmatch(protocol_version):
            raise errors.ArgumentError("protocol_version must be a date, as YYYY-MM-DD")
        if max_retries < 0 or backoff < 0:
            raise errors.ArgumentError("max_retries and backoff must not be negative")
        if timeout is not None and timeout <= 0:
            raise errors.ArgumentError("timeout must be above zero, or None")
        api_key = os.environ.get("UHP_API_KEY") if api_key is None else api_key
        http: Any = http_client  # mypy loses a constrained type across `super()`.
        super().__init__(base_url, api_key, timeout=timeout, http_client=http)
        # The resolver would wrap it round, and send the token to another port.
        if not 0 <= (httpx2.URL(base_url).port or 0) <= 65535:
            raise errors.ArgumentError("base_url has a port outside 0 to 65535")
        del self._headers["UHP-Version"]
        self._link = Link(protocol_version, Policy(max_retries, backoff))

    def _build(
        self, operation: Operation[Any], arguments: dict[str, Any], stream: bool
    ) -> httpx2.Request:
        request = super()._build(operation, arguments, stream)
        if self._link.version:
            request.headers["UHP-Version"] = self._link.version
        is_task = operation is _operations.CREATE_RESPONSE
        if is_task and not (stream or getattr(arguments["body"], "background", False)):
            # A blocking task is silent until it ends.
            request.extensions["timeout"] = {
                **request.extensions["timeout"],
                "read": None,
            }
        return request

    def _check_echo(self, response: httpx2.Response) -> None:
        sent = response.request.headers.get("uhp-version")
        self._link.check_echo(sent, response.headers.get("uhp-version"))

    def _tracker(
        self, options: requests.TaskOptions, on_id: Callable[[str], None] | None = None
    ) -> Tracker:
        requests.check(options)
        return Tracker(self._link, on_id=on_id)


def is_event_stream(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").lower().startswith("text/event-")


def id_of(response: models.Response | str) -> str:
    return response if isinstance(response, str) else response.id


class StreamBase(Generic[ClientT]):
    def __init__(self, client: ClientT, progress: Progress, flow: Flow[None]) -> None:
        self._client = client
        self._progress = progress
        self._flow = flow
        self._is_open = False

    @property
    def response_id(self) -> str:
        if not self._progress.response_id:
            raise errors.ArgumentError("the stream has not been entered; use `with`")
        return self._progress.response_id

    def _check_open(self) -> None:
        if not (self._is_open or self._progress.final):
            raise errors.ArgumentError("the stream is not open; read it inside `with`")

    def _final(self) -> models.Response:
        if not self._progress.final:
            message = f"The stream of {self.response_id} broke off before its end"
            raise RecoveryError(message, response_id=self.response_id)
        return self._progress.final


class ConversationBase(Generic[ClientT]):
    def __init__(self, client: ClientT, options: requests.TaskOptions) -> None:
        requests.check(options)
        self._client = client
        self._options = options
        self.response_id = options.get("previous_response_id")
        """The latest turn, which the next one continues."""
        if options.get("idempotency_key") or options.get("store") is False:
            raise errors.ArgumentError(
                "a conversation takes neither idempotency_key nor store=False"
            )

    def _turn(self, options: requests.TaskOptions) -> requests.TaskOptions:
        return {**self._options, "previous_response_id": self.response_id, **options}

    def _remember(self, response_id: str) -> None:
        self.response_id = response_id
        self._options.pop("files", None)  # They are in the workspace now.
