"""What the blocking and the asyncio classes share."""

import os
from typing import Any, Generic, TypeVar

import httpx2

from uhpkit._client.drivers import AsyncDriver, BlockingDriver
from uhpkit._client.failures import RecoveryError, WrongVersion
from uhpkit._client.flows import requests
from uhpkit._client.flows.following import TaskFollower
from uhpkit._client.flows.requests import Prompt, TaskOptions
from uhpkit._client.flows.submission import TaskSubmission
from uhpkit._client.remote_server import VERSION, RemoteServer
from uhpkit._client.retries import RetryPolicy
from uhpkit._client.steps import Flow
from uhpkit_api import errors, models
from uhpkit_api._operations import CANCEL_RESPONSE, CREATE_RESPONSE
from uhpkit_api._support.api import Operation
from uhpkit_api._support.calling import ClientCore, Http
from uhpkit_api._support.reply_forms import ResultKind

Driver = TypeVar("Driver", bound=BlockingDriver | AsyncDriver)


class NegotiatingClient(ClientCore[Http]):
    """A client's settings, and the version header of each request and answer."""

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
        """Make a client for one server. Nothing is sent until it is used.

        `base_url` and `api_key` default to `UHP_BASE_URL` and `UHP_API_KEY`.
        `timeout` bounds each wait for bytes, never a task. `backoff` is the first pause
        between tries, in seconds. An `http_client` keeps its own timeout and its own
        cap on connections, and is yours to close.
        """
        base_url = base_url or os.environ.get("UHP_BASE_URL")
        if not base_url:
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
        del self._headers["UHP-Version"]  # `_build` adds the negotiated one.
        self._server = RemoteServer(protocol_version, RetryPolicy(max_retries, backoff))

    def _build(
        self, operation: Operation[Any], arguments: dict[str, Any], kind: ResultKind
    ) -> httpx2.Request:
        request = super()._build(operation, arguments, kind)
        if self._server.version:
            request.headers["UHP-Version"] = self._server.version
        is_blocking = operation is CREATE_RESPONSE and kind == "call"
        if is_blocking and not getattr(arguments["body"], "background", False):
            # A blocking task is silent until it ends.
            timeouts = request.extensions["timeout"]
            request.extensions["timeout"] = timeouts | {"read": None}
        return request


def check_version(reply: httpx2.Response) -> None:
    """Raise if an answer names another protocol version than its request did."""
    sent = reply.request.headers.get("uhp-version")
    echoed = reply.headers.get("uhp-version")
    if sent and echoed and echoed != sent:
        raise WrongVersion(f"Asked for UHP {sent}, but was answered in {echoed!r}")


class StreamBase(Generic[Driver]):
    """The state of a stream. Its flow emits None once the task has an id, then events."""

    def __init__(self, driver: Driver, task: TaskFollower, flow: Flow[None]) -> None:
        self._driver = driver
        self._task = task
        self._flow = flow
        self._is_open = False

    @property
    def response_id(self) -> str:
        """The id of the task's response, which is known once the stream is entered."""
        if not self._task.progress.response_id:
            raise errors.ArgumentError("the stream has not been entered; use `with`")
        return self._task.progress.response_id

    def _cancel(self) -> Flow[object]:
        return self._task.server.call(CANCEL_RESPONSE, response_id=self.response_id)

    def _check_open(self) -> None:
        if not (self._is_open or self._task.progress.final):
            raise errors.ArgumentError("the stream is not open; read it inside `with`")

    def _require_final(self) -> models.Response:
        if not self._task.progress.final:
            message = f"The stream of {self.response_id} broke off before its end"
            raise RecoveryError(message, response_id=self.response_id)
        return self._task.progress.final


class ConversationBase(Generic[Driver]):
    """The state of a conversation: its options, and its latest turn."""

    def __init__(
        self, driver: Driver, server: RemoteServer, options: TaskOptions
    ) -> None:
        requests.check(options)
        if options.get("idempotency_key") or options.get("store") is False:
            raise errors.ArgumentError(
                "a conversation takes neither idempotency_key nor store=False"
            )
        self._driver = driver
        self._server = server
        self._options = options
        self.response_id = options.get("previous_response_id")
        """The latest turn, which the next one continues."""

    def _next_turn(self, prompt: Prompt, options: TaskOptions) -> TaskSubmission:
        given: TaskOptions = {**self._options, **options}
        names_its_source = any(given.get(name) for name in requests.CONTINUATIONS)
        latest = None if names_its_source else self.response_id
        options = {**self._options, "previous_response_id": latest, **options}
        return TaskSubmission(self._server, prompt, options, on_id=self._remember)

    def _remember(self, response_id: str) -> None:
        self.response_id = response_id
        self._options.pop("files", None)  # They are in the workspace now.
        self._options.pop("answer_to", None)
        self._options.pop("resume_from", None)
        self._options.pop("branch_from", None)
