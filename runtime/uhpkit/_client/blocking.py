"""The client for blocking code."""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack

import httpx2

from uhpkit._client import artifacts, catalogue, common, environments, steps, tasks
from uhpkit._client.environments import PushOptions
from uhpkit._client.requests import Prompt, TaskOptions
from uhpkit._client.steps import Flow
from uhpkit_api import _operations, client, models
from uhpkit_api._support import calling
from uhpkit_api._support.api import Operation

T = TypeVar("T")


class Client(common.Common[httpx2.Client], client.Client):
    """Runs tasks on any UHP server. It also has every generated operation."""

    def run(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> models.Response:
        """The final response. One that failed or was cut short is a result too."""
        return self._run(self._tracker(options), prompt, options)

    def stream(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> "Stream":
        """A task's events. The task starts when the stream is entered."""
        tracker = self._tracker(options)
        return Stream(self, tracker.progress, tracker.stream(prompt, options))

    def start(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> models.Response:
        """Start a task in the background."""
        return self._result(self._tracker(options).start(prompt, options))

    def wait(
        self, response: models.Response | str, *, timeout: float | None = None
    ) -> models.Response:
        """The final response or, after `timeout` seconds, the one still in progress."""
        return self._result(tasks.wait(self._link, common.id_of(response), timeout))

    def follow(self, response: models.Response | str) -> "Stream":
        """The events of a task that has started already, from the first."""
        tracker = tasks.Tracker(self._link, common.id_of(response))
        return Stream(self, tracker.progress, tracker.resume())

    def conversation(self, **options: Unpack[TaskOptions]) -> "Conversation":
        """Tasks in one session, each with these options."""
        return Conversation(self, options)

    def download_artifacts(
        self, source: models.Response | str, folder: str | os.PathLike[str]
    ) -> list[Path]:
        """Save the files that a response cites or, given a session's id, all it has."""
        return self._result(artifacts.save_all(self._link, source, Path(folder)))

    def sessions(self, *, harness_id: str | None = None) -> Iterator[models.Session]:
        """Every session, read a page at a time."""
        return self._drive(catalogue.sessions(self._link, harness_id))

    def install_plugin(
        self, harness_id: str, path: str | os.PathLike[str]
    ) -> models.Plugin:
        """Add a folder or archive to a harness, in place of any plugin of its name."""
        return self._result(catalogue.install_plugin(self._link, harness_id, path))

    def push_environment(
        self, folder: str | os.PathLike[str], **options: Unpack[PushOptions]
    ) -> models.EnvironmentBuild:
        """Make a folder the source of the environment of its name, and build that."""
        return self._result(environments.push(self._link, folder, options))

    def supports(self, capability: str) -> bool:
        return self._result(self._link.supports(capability))

    def _run(
        self, tracker: tasks.Tracker, prompt: Prompt, options: TaskOptions
    ) -> models.Response:
        for _ in self._drive(tracker.run(prompt, options)):
            pass
        assert tracker.progress.final
        return tracker.progress.final

    def _call(self, operation: Operation[T], /, **arguments: Any) -> T:
        return self._result(self._link.call(operation, **arguments))

    @contextmanager
    def _send(
        self, operation: Operation[Any], arguments: dict[str, Any], stream: bool = False
    ) -> Iterator[httpx2.Response]:
        if not (self._link.is_negotiated or operation is _operations.GET_DISCOVERY):
            self._result(self._link.negotiate())
        with super()._send(operation, arguments, stream) as response:
            self._check_echo(response)
            yield response

    def _result(self, flow: Flow[T]) -> T:
        result: T
        [result] = self._drive(steps.giving(flow))
        return result

    def _drive(self, flow: Flow[None]) -> Generator[Any, None, None]:
        """Carry out a flow's steps, and yield what it emits."""
        events: Iterator[Any] = iter(())
        result: Any = None
        failure: BaseException | None = None
        with closing(flow), ExitStack() as attached:
            while True:
                try:
                    step = flow.throw(failure) if failure else flow.send(result)
                except StopIteration:
                    return
                result = failure = None
                try:
                    match step:
                        case steps.Receive():
                            result = next(events, None)
                        case steps.Emit():
                            yield step.value
                        case steps.Attach(operation, arguments):
                            attached.close()
                            sending = self._send(operation, {**arguments}, stream=True)
                            response = attached.enter_context(sending)
                            if common.is_event_stream(response):
                                opened = calling.events_of(operation, response)
                                events = attached.enter_context(closing(opened))
                            else:
                                result = calling.result_of(operation, response)
                        case steps.Detach():
                            attached.close()
                        case steps.Call(operation, arguments):
                            result = super()._call(operation, **arguments)
                        case steps.Fetch(operation, arguments):
                            with self._send(operation, {**arguments}) as response:
                                found = calling.result_of(operation, response)
                            result = found, response.headers.get("etag")
                        case steps.Offload(work):
                            result = work()
                        case steps.Save(operation, arguments, file):
                            with self._download(operation, **arguments) as chunks:
                                file.writelines(chunks)
                        case steps.Sleep(seconds):
                            time.sleep(seconds)
                except GeneratorExit:
                    raise
                except BaseException as error:  # noqa: BLE001 - the flow raises it
                    failure = error


class Stream(common.StreamBase[Client]):
    """Each event once and in order, up to the terminal one. Leaving it cancels nothing."""

    def __enter__(self) -> Self:
        self._events = self._client._drive(self._flow)
        next(self._events, None)
        self._is_open = True
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_open = False
        self._events.close()

    def __iter__(self) -> Iterator[models.StreamEvent]:
        self._check_open()
        # Not `yield from`, which would close the stream with a loop that is left early.
        for event in self._events:  # noqa: UP028
            yield event
        self._final()

    def text(self) -> Iterator[str]:
        """The rest of the answer, piece by piece."""
        return filter(None, map(self._progress.text_of, self))

    def final_response(self) -> models.Response:
        """Read to the end."""
        for _ in self:
            pass
        return self._final()

    def cancel(self) -> None:
        """Stop the task. The stream goes on to its terminal event."""
        self._client.cancel_response(self.response_id)


class Conversation(common.ConversationBase[Client]):
    """Each task continues the one before."""

    def run(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> models.Response:
        tracker = self._client._tracker(options, self._remember)
        return self._client._run(tracker, prompt, self._turn(options))

    def stream(self, prompt: Prompt, **options: Unpack[TaskOptions]) -> Stream:
        tracker = self._client._tracker(options, self._remember)
        flow = tracker.stream(prompt, self._turn(options))
        return Stream(self._client, tracker.progress, flow)
