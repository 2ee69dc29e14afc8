"""Turns a prompt and its options into a request for a task."""

import base64
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, TypedDict

from pydantic import ValidationError

from uhpkit._client import failures
from uhpkit._client.flows import answering
from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import Flow, offload, with_cleanup
from uhpkit._util import media_types
from uhpkit._util.screening import log_warning
from uhpkit_api import _operations, errors, models
from uhpkit_api.client import Upload

Prompt: TypeAlias = str | Sequence[models.InputItem | Mapping[str, Any]]
FileArgument: TypeAlias = str | os.PathLike[str] | Upload

# Small files go in the request, which saves a round trip for each.
_INLINE_BYTES = 1024 * 1024

CONTINUATIONS = ("answer_to", "resume_from", "branch_from")
"""The options that name an earlier response, in place of `previous_response_id`."""


class TaskOptions(TypedDict, total=False):
    """The keyword options of every method that starts a task."""

    harness_id: str | None
    model: str | None
    instructions: str | None
    previous_response_id: str | None
    answer_to: models.Response | str | None
    """The response whose question the prompt answers."""
    resume_from: models.Response | str | None
    """The interrupted response to go on from. The prompt is a note, or empty."""
    branch_from: models.Response | str | None
    """The response as of which a new session copies the turns and the files."""
    files: Sequence[FileArgument]
    environment: str | None
    max_step: int | None
    max_output_tokens: int | None
    timeout_seconds: int | None
    store: bool
    metadata: Mapping[str, Any]
    idempotency_key: str | None
    extra: Mapping[str, Any]
    """Request fields that this client has no option for."""


def check(options: TaskOptions) -> None:
    """Raise `ArgumentError` for an unknown option, or one of the wrong shape."""
    unknown = options.keys() - TaskOptions.__optional_keys__
    if unknown:
        raise errors.ArgumentError(f"a task has no option {min(unknown)!r}")
    files = options.get("files") or ()
    is_list = isinstance(files, Sequence) and not isinstance(files, str)
    if not is_list or not all(isinstance(f, str | os.PathLike | Upload) for f in files):
        raise errors.ArgumentError("files must be a list of paths or Upload objects")
    for name in ("metadata", "extra"):
        if not isinstance(options.get(name) or {}, Mapping):
            raise errors.ArgumentError(f"{name} must be a mapping")
    _check_continuation(options)


def _check_continuation(options: Mapping[str, Any]) -> None:
    named = [name for name in CONTINUATIONS if options.get(name) is not None]
    for name in named:
        if not (options[name] and isinstance(options[name], models.Response | str)):
            raise errors.ArgumentError(f"{name} must be a response or its id")
    if options.get("previous_response_id"):
        named.append("previous_response_id")
    if len(named) > 1:
        raise errors.ArgumentError(f"give only one of {named[0]} and {named[1]}")
    if "resume_from" in named and options.get("files"):  # RESUME-10
        raise errors.ArgumentError("a task that resumes takes no files")


def for_answer(options: TaskOptions, asked: models.Response) -> TaskOptions:
    """The options that carry a task on, past the question with which it ended."""
    return {
        **options,
        "answer_to": asked,
        "previous_response_id": None,
        "resume_from": None,
        "branch_from": None,
        "idempotency_key": None,
        "files": (),
    }


def id_of(response: models.Response | str) -> str:
    """The id of a response that a caller gave either whole or by its id."""
    return response if isinstance(response, str) else response.id


def build(
    server: RemoteServer,
    prompt: Prompt,
    options: TaskOptions,
    fixed: Mapping[str, bool],
) -> Flow[models.CreateResponseRequest]:
    """Build a task's request, uploading any large files. `fixed` overrides options."""
    if isinstance(prompt, bytes) or not isinstance(prompt, Sequence):
        raise errors.ArgumentError("the prompt must be text, or a list of input items")
    given: dict[str, Any] = {k: v for k, v in options.items() if v is not None}
    files = given.pop("files", ())
    extra = given.pop("extra", {})
    given.pop("idempotency_key", None)
    chosen = {k: given.pop(k) for k in ("harness_id", "environment") if k in given}
    metadata = {**given.pop("metadata", {}), **chosen}
    if metadata:
        given["metadata"] = metadata
    if "environment" in chosen:
        yield from server.require("environments")
    content = yield from _input(server, prompt, options)
    if "branch_from" in given:
        given["branch"] = True
    for name in given.keys() & CONTINUATIONS:
        given["previous_response_id"] = id_of(given.pop(name))
    body = _validate({**extra, **given, **fixed, "input": content}, server.version)
    yield from _check_capabilities(server, body)
    if files:
        yield from server.require("files_input")
        parts = yield from _file_parts(server, files)
        body.input = _with_parts(body.input, parts)
    return body


def _input(
    server: RemoteServer, prompt: Prompt, options: TaskOptions
) -> Flow[str | list[Any]]:
    """The request's input: the prompt as it is, or as an answer, or as a note."""
    asked = options.get("answer_to")
    if not (asked or options.get("resume_from")):
        return prompt if isinstance(prompt, str) else list(prompt)
    if not isinstance(prompt, str):
        raise errors.ArgumentError("an answer, or a note to resume with, must be text")
    if asked:
        yield from server.require("input_requests")
        return [(yield from answering.input_response(server, asked, prompt))]
    return [{"type": "resume", "note": prompt} if prompt else {"type": "resume"}]


def _check_capabilities(
    server: RemoteServer, body: models.CreateResponseRequest
) -> Flow[None]:
    """Refuse what a server without the capability would run as an ordinary turn."""
    items = [] if isinstance(body.input, str) else body.input
    if body.branch:  # BRANCH-13
        yield from server.require("session_branching")
    if any(isinstance(each, models.Resume) for each in items):  # RESUME-12
        yield from server.require("resume")
    if any(isinstance(each, models.InputResponse) for each in items):
        yield from server.require("input_requests")
    roles = [each.role for each in items if isinstance(each, models.InputMessage)]
    has_history = roles.count("user") > 1 or "assistant" in roles
    if has_history and not body.previous_response_id:  # HIST-8
        is_imported = yield from server.supports("input_history")
        if not is_imported:  # Only a warning, as some such servers do read them.
            log_warning("the server lacks input_history, and may drop earlier turns")


def _validate(
    fields: dict[str, Any], version: str | None
) -> models.CreateResponseRequest:
    try:
        context = {"version": version} if version else None
        body = models.CreateResponseRequest.model_validate(fields, context=context)
        body.model_dump_json()
    except ValidationError as error:
        raise failures.invalid_argument(error) from None
    except ValueError as error:
        raise errors.ArgumentError(f"the request is not JSON: {error}") from None
    return body


def _with_parts(
    given: str | list[models.InputItem], parts: list[models.InputPart]
) -> list[models.InputItem]:
    """The input, with more parts in its last message from the user."""
    content: str | list[models.InputPart]
    match given:
        case str():
            earlier = []
            content = given
        case [*earlier, models.InputMessage(role="user") as last]:
            content = last.content
        case _:
            earlier = given
            content = []
    if isinstance(content, str):
        content = [models.InputText(text=content)]
    return [*earlier, models.InputMessage(role="user", content=[*content, *parts])]


def _file_parts(
    server: RemoteServer, files: Sequence[FileArgument]
) -> Flow[list[models.InputPart]]:
    parts: list[models.InputPart] = []
    bytes_left = _INLINE_BYTES
    for each in files:
        if isinstance(each, Upload):
            parts.append((yield from _upload(server, each)))
            continue
        path = Path(each)
        try:
            inline = yield from offload(partial(_read_inline, path, bytes_left))
            if inline:
                part, size = inline
                bytes_left -= size
            else:
                part = yield from with_cleanup(partial(_upload_path, server, path))
        except OSError as error:
            raise errors.ArgumentError(f"{path}: {error.strerror}") from None
        parts.append(part)
    return parts


def _name_and_type(path: Path) -> tuple[str, str]:
    name = os.fsencode(path.name).decode(errors="replace")
    return name, media_types.for_name(name) or "application/octet-stream"


def as_upload(file: BinaryIO, path: Path) -> Upload:
    """An open file, with the name and the media type that its path gives it."""
    return Upload(file, *_name_and_type(path))


def _read_inline(path: Path, bytes_left: int) -> tuple[models.InputFile, int] | None:
    """A part that holds the file, and its size, unless it is too large or a pipe."""
    if not path.is_file() or path.stat().st_size > bytes_left:
        return None
    name, media_type = _name_and_type(path)
    content = path.read_bytes()
    url = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    return models.InputFile(filename=name, file_data=url), len(content)


def _upload_path(
    server: RemoteServer, path: Path, cleanup: ExitStack
) -> Flow[models.InputFile]:
    def open_file() -> BinaryIO:
        # Unbuffered, or closing a pipe would wait for a read that was abandoned.
        return path.open("rb", buffering=0)

    # A named pipe opens only once it has a writer.
    file = yield from offload(open_file, abandon_on_cancel=True)
    cleanup.enter_context(file)
    return (yield from _upload(server, as_upload(file, path)))


def _upload(server: RemoteServer, upload: Upload) -> Flow[models.InputFile]:
    stored = yield from server.call(_operations.UPLOAD_FILE, file=upload)
    return models.InputFile(filename=upload.filename, file_id=stored.id)
