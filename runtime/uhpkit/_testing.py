"""A real server that lasts for one `with` block, with throwaway data."""

import asyncio
import os
import secrets
import socket
import threading
from collections.abc import AsyncIterator, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar, Unpack

import httpx2

from uhpkit import _settings
from uhpkit._agents import bases
from uhpkit._client.asynchronous import AsyncClient
from uhpkit._client.blocking import Client
from uhpkit._client.flows.requests import Prompt, TaskOptions, for_answer
from uhpkit._harness_api.base import Base, HarnessFunction
from uhpkit._http.app import App
from uhpkit._http.app_settings import AppSettings
from uhpkit._http.context import AppContext
from uhpkit._http.listener import HttpServer, listen, new_event_loop
from uhpkit._settings import Settings
from uhpkit._tasks.resources import Resources
from uhpkit_api.errors import ArgumentError
from uhpkit_api.models import Response

T = TypeVar("T")

_HTTP_OPTIONS: Mapping[str, Any] = {
    "trust_env": False,  # A developer's proxy cannot reach loopback.
    "verify": False,  # Plain HTTP needs no certificates, and loading them is slow.
    "timeout": 60,
    # With no idle connection, a client is tied to no event loop.
    "limits": httpx2.Limits(max_connections=None, max_keepalive_connections=0),
}


def run(
    harness: HarnessFunction | Base,
    prompt: Prompt,
    *,
    answers: Sequence[str] = (),
    **options: Unpack[TaskOptions],
) -> Response:
    """Run one task on a server of its own, and give the final response.

    It takes the options of `Client.run`, and raises what the harness raised. Each of
    `answers` goes to the harness's next question, and the last response is returned.
    """
    _check_answers(answers)
    with Server(harness) as server:
        response = server.client.run(prompt, **options)
        for answer in answers:
            response = server.client.run(answer, **for_answer(options, response))
        return response


async def run_async(
    harness: HarnessFunction | Base,
    prompt: Prompt,
    *,
    answers: Sequence[str] = (),
    **options: Unpack[TaskOptions],
) -> Response:
    """Run one task as `run` does, with the harness on the caller's event loop."""
    _check_answers(answers)
    async with Server(harness) as server:
        client = server.async_client
        response = await client.run(prompt, **options)
        for answer in answers:
            response = await client.run(answer, **for_answer(options, response))
        return response


def _check_answers(answers: Sequence[str]) -> None:
    if isinstance(answers, str):
        raise ArgumentError("answers must be a list, with one text for each question")


class Server:
    """Serves harnesses on a free loopback port, inside `with` or `async with`.

    It takes the arguments of `create_app`, but reads no setting from the environment.
    `with` runs it on a background thread, and `async with` on the caller's event loop.
    Leaving the block stops its tasks, removes its data, and raises the first exception
    that a harness raised, unless `raise_exceptions` is false.
    """

    def __init__(
        self,
        *agents: HarnessFunction | Base,
        config: str | Path | None = None,
        raise_exceptions: bool = True,
        **settings: Unpack[AppSettings],
    ) -> None:
        self._harnesses = agents
        self._config = Path(config) if config else None
        self._raise_exceptions = raise_exceptions
        self._given = {k: v for k, v in settings.items() if v is not None}
        self._exceptions: list[BaseException] = []
        self._cleanup = AsyncExitStack()
        self._running: _Clients | None = None

    @property
    def url(self) -> str:
        """The server's root, such as `http://127.0.0.1:49152`."""
        return self._entered().url

    @property
    def api_key(self) -> str:
        """The token that it accepts, which is random unless one was given."""
        return self._entered().api_key

    @property
    def client(self) -> Client:
        """A blocking client of this server. It does not retry."""
        running = self._entered()
        if running.thread is threading.current_thread():
            raise ArgumentError(
                "a blocking client would stall the server's own event loop; "
                "use async_client"
            )
        return running.client

    @property
    def async_client(self) -> AsyncClient:
        """An asyncio client of this server. It does not retry."""
        return self._entered().async_client

    def __enter__(self) -> Self:
        # Harnesses are imported here, as a module may need the main thread, or no loop.
        _in_background(self._start(*self._load()))
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        _in_background(self._stop())
        self._raise_first_exception(error)

    async def __aenter__(self) -> Self:
        await self._start(*self._load())
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, _: object
    ) -> None:
        await self._stop()
        self._raise_first_exception(error)

    def _entered(self) -> "_Clients":
        if self._running is None:
            raise ArgumentError("the server is not running; use it inside `with`")
        return self._running

    def _load(self) -> tuple[Settings, list[Base]]:
        if self._running is not None:
            raise ArgumentError("the server is running already")
        for_tests = {
            "host": "127.0.0.1",
            "port": 0,
            "api_key": secrets.token_urlsafe(),
            "drain_seconds": 0,
        }
        given = for_tests | self._given
        settings = _settings.load(self._config, given, use_environment=False)
        # In a file these name a deployment, which a test must not reach.
        unset = {"database", "public_url"} - given.keys()
        settings = settings.model_copy(update=dict.fromkeys(unset))
        return settings, bases.gather(self._harnesses, settings)

    async def _start(self, settings: Settings, served: list[Base]) -> None:
        async with AsyncExitStack() as stack:
            if "data_dir" not in self._given:
                folder = stack.enter_context(TemporaryDirectory(prefix="uhpkit-"))
                settings = settings.model_copy(update={"data_dir": Path(folder)})
            listener = stack.enter_context(listen(settings.host, settings.port))
            settings = settings.model_copy(update={"port": listener.getsockname()[1]})

            context = AppContext(served, settings)
            resources = await stack.enter_async_context(_serving(context, listener))
            resources.on_exception = self._exceptions.append

            http = stack.enter_context(httpx2.Client(**_HTTP_OPTIONS))
            async_http = httpx2.AsyncClient(**_HTTP_OPTIONS)
            await stack.enter_async_context(async_http)
            self._running = _Clients(settings, http, async_http)
            self._cleanup = stack.pop_all()

    async def _stop(self) -> None:
        self._running = None
        await self._cleanup.aclose()

    def _raise_first_exception(self, from_block: BaseException | None) -> None:
        exceptions, self._exceptions = self._exceptions, []
        # An interrupt or a cancellation must go on as it is. A failed assertion is
        # likely the exception's effect, and Python shows it as the context.
        is_interrupted = not isinstance(from_block, Exception | None)
        if exceptions and self._raise_exceptions and not is_interrupted:
            raise exceptions[0]


class _Clients:
    """A running server's address and token, and the clients that use them."""

    def __init__(
        self, settings: Settings, http: httpx2.Client, async_http: httpx2.AsyncClient
    ) -> None:
        self.thread = threading.current_thread()
        self.url = url = settings.local_url
        self.api_key = key = settings.api_key or ""
        self.client = Client(url, key, max_retries=0, http_client=http)
        self.async_client = AsyncClient(url, key, max_retries=0, http_client=async_http)


@asynccontextmanager
async def _serving(
    context: AppContext, listener: socket.socket
) -> AsyncIterator[Resources]:
    server = HttpServer(App(context), context.settings)
    async with context.started() as components:
        # The socket is listening already, so a request need not wait for this to begin.
        answering = asyncio.create_task(server.serve([listener]))
        try:
            yield components.resources
        finally:
            # Tasks end first, which ends the streams that uvicorn would wait for.
            await components.drain(context.settings.drain_seconds)
            server.should_exit = True
            await answering


def _in_background(work: Coroutine[Any, Any, T]) -> T:
    loop = _background_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(work, loop).result()


@cache
def _background_loop(process_id: int) -> asyncio.AbstractEventLoop:
    """Return the loop of all servers that `with` starts. A forked process gets its own.

    It outlives them because a harness often keeps a model's client in a global, whose
    pooled connections work only on the loop that opened them.
    """
    loop = new_event_loop()

    def run_forever() -> None:
        while True:
            # asyncio passes on a task's sys.exit(), which would hang every later test.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    threading.Thread(target=run_forever, name="uhpkit-testing", daemon=True).start()
    return loop
