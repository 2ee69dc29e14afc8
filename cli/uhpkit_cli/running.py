"""Runs tasks for `run`, `chat` and `sessions follow`, and shows them as they go."""

import os
import queue
import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from uhpkit import (
    APIError,
    Client,
    Response,
    Stream,
    TaskOptions,
    UHPError,
    interruption_of,
    question_of,
)
from uhpkit._client import explain_unstored, for_answer, models
from uhpkit_cli import questions, remote, terminal
from uhpkit_cli.reports import transcript

_NOT_TEXT = "the prompt is not UTF-8 text; convert it, or attach it with --file"
_EXPIRED = "the question has expired; send a new task, with --continue"


@dataclass
class Runner:
    """Runs a command's tasks, and the tasks that answer their questions."""

    client: Client
    options: TaskOptions
    save: Path | None
    as_json: bool
    in_background: bool = False
    latest_id: str | None = None
    """The response of the latest task, which is known even if its stream is lost."""

    @property
    def is_interactive(self) -> bool:
        """Whether to wait for answers. Whoever wants JSON deals with questions itself."""
        return questions.can_ask() and not self.as_json

    def first_task(self, prompt: str | None) -> Response:
        """Run what the command line asks for. None stands for an absent PROMPT."""
        asked_id = self.options.get("answer_to")
        if isinstance(asked_id, str) and prompt in (None, "-") and questions.can_ask():
            answered = self.ask(self._get_asked(asked_id))
            if not answered:
                raise SystemExit(1)
            return answered
        if self.options.get("resume_from") and not prompt:
            return self.run("", self.options)
        text = _read_prompt("-" if prompt is None else prompt)
        if asked_id and prompt in (None, "-"):  # The line's end is no part of it.
            text = text.removesuffix("\n").removesuffix("\r")
        if isinstance(asked_id, str) and self.client.supports("input_requests"):
            return self.answer(self._get_asked(asked_id), text)
        return self.run(text, self.options)

    def converse(self, response: Response) -> Response:
        """Put each question to the person, if there is one, and return the last response."""
        while self.is_interactive and question_of(response):
            answered = self.ask(response, printed=response.output_text)
            if not answered:
                break
            response = answered
        return response

    def _get_asked(self, response_id: str) -> Response:
        try:
            return self.client.get_response(response_id)
        except APIError as error:
            explain_unstored(error)
            raise

    def answer(self, asked: Response, text: str) -> Response:
        """Run an answer that came with the command. The server judges an unknown one."""
        question = _require_question(asked)
        answer = questions.chosen_id(text, question) or text
        try:
            return self.run(answer, self._options_to_answer(asked))
        except APIError as error:
            ids = questions.option_ids(question)
            if error.code != "input_response_invalid" or not ids:
                raise
            raise UHPError(f"{error}; the ids are {', '.join(ids)}") from None

    def ask(self, asked: Response, printed: str = "") -> Response | None:
        """Put a response's question to the person, and run their answer if they give one."""
        question = _require_question(asked)
        options = self._options_to_answer(asked)
        questions.show(question, printed)
        while answer := questions.read_answer(question):
            try:
                return self.run(answer, options)
            except APIError as error:
                if error.code != "input_response_invalid":  # INPUT-17
                    raise
                terminal.note(error.message)
        terminal.note(self.how_to_answer(asked))
        return None

    def _options_to_answer(self, asked: Response) -> TaskOptions:
        if self.options.get("answer_to") == asked.id:  # It keeps the command's files.
            return {**self.options, "answer_to": asked}
        return for_answer(self.options, asked)

    def run(self, prompt: str, options: TaskOptions) -> Response:
        """Run one task and show it, or only start it if it is for the background."""
        try:
            if self.in_background:
                return self._start(prompt, options)
            stream = self.client.stream(prompt, **options)
            # This connects, while Ctrl-C still ends the command with no task to cancel.
            self.client.supports("streaming")
            self._prepare_to_save()
            with _cancelling_on_interrupt(stream):
                response = self._show(stream)
        except APIError as error:
            if error.code != "input_request_expired":  # INPUT-17
                raise
            raise UHPError(_EXPIRED) from None
        self._report(response)
        return response

    def follow(self, response_id: str, *, can_cancel: bool = False) -> Response:
        """Show a task that was started earlier, from its beginning to its end."""
        self._prepare_to_save()
        stream = self.client.follow(response_id)
        with _cancelling_on_interrupt(stream) if can_cancel else stream:
            response = self._show(stream)
        self._report(response)
        return response

    def _start(self, prompt: str, options: TaskOptions) -> Response:
        started = self.client.start(prompt, **options)
        remote.report(started, self.as_json, started.id)
        terminal.note(f"To follow: uhpkit sessions follow {shlex.quote(started.id)}")
        return started

    def _prepare_to_save(self) -> None:
        if self.save:  # A folder that cannot be made should cost no task.
            self.save.mkdir(parents=True, exist_ok=True)
            if not self.client.supports("files_output"):
                terminal.warn(["the server does not offer artifacts to save"])

    def _show(self, stream: Stream) -> Response:
        self.latest_id = stream.response_id
        transcript.show(stream, with_text=not self.as_json)
        return stream.final_response()

    def _report(self, response: Response) -> None:
        if self.as_json:
            terminal.say_json(response.model_dump())
        terminal.warn(transcript.warnings(response))
        self.report_ending(response)
        if self.save:
            for path in self.client.download_artifacts(response, self.save):
                terminal.note(f"saved {path}")

    def report_ending(self, response: Response) -> None:
        """Say how a task ended, and how to go on from there."""
        question = question_of(response)
        if question and not self.is_interactive:
            questions.show(question, "" if self.as_json else response.output_text)
            terminal.note(self.how_to_answer(response))
        if interruption_of(response) and self.client.supports("resume"):
            terminal.note(f"To go on: uhpkit run --resume {shlex.quote(response.id)}")
        terminal.note(transcript.status_line(response))

    def how_to_answer(self, asked: Response) -> str:
        """The advice for a question that is left open."""
        question = question_of(asked)
        # Other users of the machine can read a command's arguments.
        answer = "< FILE" if question and question.kind == "secret" else "ANSWER"
        return f"To answer: uhpkit run --answer {shlex.quote(asked.id)} {answer}"


def _require_question(asked: Response) -> models.InputRequestItem:
    question = question_of(asked)
    if not question:
        raise UHPError(f"{asked.id} did not end with a question")
    return question


def _read_prompt(argument: str) -> str:
    given = os.fsencode(argument)
    if argument == "-":
        given = terminal.read_standard_input("prompt")
    prompt = decode_prompt(given)
    if not prompt.strip():
        raise UHPError("the prompt is empty")
    return prompt


def decode_prompt(given: bytes) -> str:
    """A prompt's text. It is refused unless it is UTF-8."""
    try:
        prompt = given.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UHPError(_NOT_TEXT) from None
    if "\0" in prompt:  # UTF-16 with no byte order mark can pass for UTF-8.
        raise UHPError(_NOT_TEXT)
    return prompt


@contextmanager
def _cancelling_on_interrupt(stream: Stream) -> Iterator[None]:
    """Enter the stream. One Ctrl-C cancels its task, and a second stops waiting."""
    interrupts: queue.SimpleQueue[bool] = queue.SimpleQueue()
    has_entered: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def cancel() -> None:
        if not interrupts.get():
            return
        if sys.stderr.isatty():
            terminal.note("")  # The terminal has echoed ^C in mid-line.
        terminal.note("Cancelling. Press Ctrl-C again to leave at once.")
        if not has_entered.get():  # A task can be cancelled only once its id is known.
            return
        try:
            stream.cancel()
        except UHPError as error:
            terminal.note(f"error: {stream.response_id} was not cancelled: {error}")

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, previous_handler)
        interrupts.put(True)

    # A thread sends the request, as a handler could interrupt the client in a lock.
    threading.Thread(target=cancel, daemon=True).start()
    previous_handler = signal.signal(signal.SIGINT, on_interrupt)
    try:
        with stream:
            has_entered.put(True)
            yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
        interrupts.put(False)  # These end the thread, if it is still waiting.
        has_entered.put(False)
