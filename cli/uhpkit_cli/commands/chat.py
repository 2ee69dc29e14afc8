"""`uhpkit chat` holds a conversation in the terminal."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Unpack

import click

from uhpkit import (
    Client,
    Response,
    TaskOptions,
    UHPError,
    interruption_of,
    question_of,
)
from uhpkit._client import cited_artifacts
from uhpkit_cli import chat_input, questions, remote, task_options, terminal
from uhpkit_cli.reports import sessions as reports
from uhpkit_cli.reports import transcript
from uhpkit_cli.running import Runner

_HELP = """\
/file PATH    Attach a file to the next message
/files        List the session's files
/save [DIR]   Save the session's files, replacing nothing
/answer       Be asked the open question again
/resume       Go on with a task that the server interrupted
/new          Start a new session
/exit         Leave, as Ctrl-D does
End a line with \\ to add another. Start with // to send a slash."""
_RECALLED_TURNS = 3
_MAX_NAMED_FILES = 5


@click.command("chat")
@remote.server_options
@task_options.declare
@click.option("--json", "as_json", is_flag=True, help="Print each final response.")
def command(
    base_url: str,
    api_key: str | None,
    memory: str | None,
    save: Path | None,
    as_json: bool,
    **options: Unpack[TaskOptions],
) -> None:
    """Hold a conversation with an agent on any UHP server.

    Ctrl-C cancels a turn, Ctrl-D leaves, and /help lists the commands. From a pipe,
    each line is a message, and the first turn that fails ends the chat with status 1.
    """
    with remote.connected(base_url, api_key, for_memories=memory is not None) as client:
        remote.require(client, "sessions")
        chat = _Chat(
            client, task_options.with_ids(client, options, memory), save, as_json
        )
        try:
            if questions.can_ask():
                _talk(chat, base_url)
            else:
                _read_script(chat)
        finally:
            chat.say_how_to_continue()


def _talk(chat: "_Chat", base_url: str) -> None:
    """Take a person's messages. An error costs one message, and not the chat."""
    terminal.note("Ctrl-C cancels a turn, Ctrl-D leaves, and /help lists the commands.")
    chat.open()
    for line in chat_input.typed():
        try:
            chat.take(line)
        except (
            KeyboardInterrupt
        ):  # In a download, or again in a turn that is slow to stop.
            terminal.note("")
            terminal.note("Stopped waiting. To leave, press Ctrl-D or type /exit.")
        except BrokenPipeError:
            raise
        except UHPError as error:
            terminal.note(f"error: {remote.explain(error, base_url)}")
        except OSError as error:
            terminal.note(f"error: {error}")
        if chat.has_ended:
            return


def _read_script(chat: "_Chat") -> None:
    """Take piped messages, until a turn fails. Those after it may count on its work."""
    chat.open()
    recalled = chat.latest
    for line in chat_input.piped():
        chat.take(line)
        if chat.has_ended or (chat.latest is not recalled and chat.has_failed):
            break
    if chat.latest and chat.latest is not recalled:
        raise SystemExit(0 if chat.latest.status == "completed" else 1)


class _ChatRunner(Runner):
    """A runner that is quiet about a turn that went well, and advises chat commands."""

    def report_ending(self, response: Response) -> None:
        question = question_of(response)
        if question and not self.is_interactive:
            questions.show(question, "" if self.as_json else response.output_text)
        if not question and response.status != "completed":
            terminal.note(transcript.status_line(response))
        if interruption_of(response) and self.client.supports("resume"):
            terminal.note("To go on, type /resume.")
        made = list(dict.fromkeys(each.filename for each in cited_artifacts(response)))
        if made and not self.save:
            more = ", ..." if len(made) > _MAX_NAMED_FILES else ""
            terminal.note(f"Files to /save: {', '.join(made[:_MAX_NAMED_FILES])}{more}")

    def how_to_answer(self, asked: Response) -> str:
        return "The question is still open. Type /answer, or a message to pass it over."


class _Chat:
    """One conversation: its latest turn, and the files for its next."""

    def __init__(
        self, client: Client, options: TaskOptions, save: Path | None, as_json: bool
    ) -> None:
        self._client = client
        self._attached = list(options.pop("files", ()))
        earlier = options.pop("previous_response_id", None)
        self._runner = _ChatRunner(client, options, save, as_json, latest_id=earlier)
        self.latest: Response | None = None
        self.has_ended = False

    @property
    def has_failed(self) -> bool:
        """Whether the latest turn neither completed nor asked a question."""
        if not self.latest:
            return False
        return self.latest.status != "completed" and not question_of(self.latest)

    def open(self) -> None:
        """Pick up the session that is being continued, with its task or its question."""
        if not self._runner.latest_id:
            self._client.list_harnesses()  # A wrong key should cost no typed message.
            return
        self.latest = self._client.get_response(self._runner.latest_id)
        turns = []
        if self._client.supports("session_listing"):
            turns = self._client.get_session_turns(self._session_id()).turns or []
        if turns and turns[-1].id != self.latest.id:
            self.latest = self._client.get_response(turns[-1].id)
            self._runner.latest_id = self.latest.id
        if self._runner.is_interactive:
            for turn in turns[-_RECALLED_TURNS:]:
                if turn.status == "in_progress":  # Following shows its answer.
                    turn.assistant = ""
                reports.show_turn(turn, None)
        if self.latest.status == "in_progress":
            self._settle(self._runner.follow(self.latest.id, can_cancel=True))
        else:
            self._runner.report_ending(self.latest)
            self._settle(self.latest)

    def take(self, line: str) -> None:
        """Act on one message or command."""
        if not line.strip():
            return
        found = chat_input.COMMAND.fullmatch(line.strip())
        if not found:
            self._send(line.removeprefix("/") if line.startswith("//") else line)
            return
        name, argument = found.groups("")
        with_path = {"file": self._attach, "save": self._save}
        plain: dict[str, Callable[[], None]] = {
            "files": self._list_files,
            "answer": self._ask_again,
            "resume": self._resume,
            "new": self._start_anew,
            "help": _show_help,
            "exit": self._end,
            "quit": self._end,
        }
        if name in with_path:
            with_path[name](argument)
        elif name not in plain:
            raise UHPError(f"there is no /{name}; see /help, or send it as //{name}")
        elif argument:
            raise UHPError(f"/{name} takes nothing after it")
        else:
            plain[name]()

    def say_how_to_continue(self) -> None:
        """Tell how to come back to this session, if it has begun."""
        metadata = self.latest.metadata if self.latest else None
        name = self._runner.latest_id
        if (
            metadata
            and metadata.session_id
            and self._client.supports("session_listing")
        ):
            name = metadata.session_id
        if name:
            terminal.note(f"To continue: uhpkit chat --continue {shlex.quote(name)}")

    def _send(self, message: str) -> None:
        if self.latest and question_of(self.latest) and not self._runner.is_interactive:
            self._settle(self._runner.answer(self.latest, message))
            return
        previous_id = self._runner.latest_id
        options: TaskOptions = {
            **self._runner.options,
            "previous_response_id": previous_id,
            "files": self._attached,
        }
        # They go even if the server refuses them, or no later message could be sent.
        attached, self._attached = self._attached, []
        try:
            response = self._runner.run(message, options)
        except UHPError:
            if attached and self._runner.latest_id == previous_id:
                terminal.warn(["the files were not sent; attach them again"])
            raise
        self._settle(response)

    def _settle(self, response: Response) -> None:
        self.latest = response  # It stays the latest if an answer is refused.
        self.latest = self._runner.converse(response)

    def _session_id(self) -> str:
        if not self.latest:
            raise UHPError("the session has not begun; send a message first")
        if not (self.latest.metadata and self.latest.metadata.session_id):
            raise UHPError("the server does not say which session this is")
        return self.latest.metadata.session_id

    def _attach(self, typed: str) -> None:
        remote.require(self._client, "files_input")
        path = _path_in(typed)
        if not os.path.isfile(path):
            raise UHPError(f"{path} is not a file" if typed else "/file needs a path")
        self._attached.append(path)
        terminal.note(f"{path.name} will go with your next message.")

    def _list_files(self) -> None:
        remote.require(self._client, "files_output")
        found = self._client.list_session_files(self._session_id())
        if self._runner.as_json:
            terminal.say_json(found.model_dump())
        else:
            reports.show_files(found.files)

    def _save(self, typed: str) -> None:
        folder = _path_in(typed) if typed else self._runner.save or Path()
        saved = self._client.download_artifacts(self._session_id(), folder)
        for path in saved:
            terminal.note(f"saved {path}")
        if not saved:
            terminal.note("The session has no files.")

    def _ask_again(self) -> None:
        if not (self.latest and question_of(self.latest)):
            raise UHPError("no question is open")
        self._runner.report_ending(self.latest)
        self._settle(self.latest)

    def _resume(self) -> None:
        if not (self.latest and interruption_of(self.latest)):
            raise UHPError("the latest task was not interrupted")
        options: TaskOptions = {**self._runner.options, "resume_from": self.latest}
        self._settle(self._runner.run("", options))

    def _start_anew(self) -> None:
        self.say_how_to_continue()
        self.latest = self._runner.latest_id = None
        terminal.note("Your next message starts a new session.")

    def _end(self) -> None:
        self.has_ended = True


def _show_help() -> None:
    for line in _HELP.splitlines():
        terminal.note(line)


def _path_in(typed: str) -> Path:
    """The path that was typed. A terminal quotes one that is dragged into it."""
    if os.name == "nt":
        typed = typed.strip('"')
    elif not os.path.lexists(typed):
        with suppress(ValueError):  # It is not one word with balanced quotes.
            [typed] = shlex.split(typed)
    return Path(os.path.expanduser(typed))
