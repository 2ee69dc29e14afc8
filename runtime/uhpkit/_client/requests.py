"""Turns a prompt and its options into a request for a task."""

import base64
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, TypedDict

from pydantic import ValidationError

from uhpkit._client.link import Link
from uhpkit._client.steps import Flow, cleaning_up, offload
from uhpkit._util import media_types
from uhpkit_api import _operations, errors, models
from uhpkit_api.client import Upload

Prompt: TypeAlias = str | Sequence[models.InputItem | Mapping[str, Any]]
Attachment: TypeAlias = str | os.PathLike[str] | Upload

# Small files ride along in the request, which saves a round trip for each.
_INLINE_BYTES = 1024 * 1024


class TaskOptions(TypedDict, total=False):
    harness_id: str | None
    model: str | None
    instructions: str | None
    previous_response_id: str | None
    files: Sequence[Attachment]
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
    if unknown := options.keys() - TaskOptions.__optional_keys__:
        raise errors.ArgumentError(f"a task has no option {min(unknown)!r}")
    files = options.get("files") or ()
    if isinstance(files, str) or not (
        isinstance(files, Sequence)
        and all(isinstance(each, str | os.PathLike | Upload) for each in files)
    ):
        raise errors.ArgumentError("files must be a list of paths or Upload objects")
    for name in ("metadata", "extra"):
        if not isinstance(options.get(name) or {}, Mapping):
            raise errors.ArgumentError(f"{name} must be a mapping")


def build(
    link: Link, prompt: Prompt, options: TaskOptions, **fixed: bool
) -> Flow[models.CreateResponseRequest]:
    if isinstance(prompt, bytes) or not isinstance(prompt, Sequence):
        raise errors.ArgumentError("the prompt must be text, or a list of input items")
    given: dict[str, Any] = {k: v for k, v in options.items() if v is not None}
    files, extra = given.pop("files", ()), given.pop("extra", {})
    given.pop("idempotency_key", None)
    chosen = {k: given.pop(k) for k in ("harness_id", "environment") if k in given}
    if metadata := {**given.pop("metadata", {}), **chosen}:
        given["metadata"] = metadata
    if "environment" in chosen:
        yield from link.require("environments")
    content = prompt if isinstance(prompt, str) else list(prompt)
    body = _validated({**extra, **given, **fixed, "input": content}, link.version)
    if files:
        yield from link.require("files_input")
        parts = yield from _file_parts(link, files)
        body.input = _with_parts(body.input, parts)
    return body


def _validated(
    fields: dict[str, Any], version: str | None
) -> models.CreateResponseRequest:
    try:
        context = {"version": version} if version else None
        body = models.CreateResponseRequest.model_validate(fields, context=context)
        body.model_dump_json()
    except ValidationError as error:
        fault = error.errors()[0]
        where = fault["loc"][0] if fault["loc"] else "the request"
        raise errors.ArgumentError(f"{where}: {fault['msg']}") from None
    except ValueError as error:
        raise errors.ArgumentError(f"the request is not JSON: {error}") from None
    return body


def _with_parts(
    given: str | list[models.InputItem], parts: list[models.InputPart]
) -> list[models.InputItem]:
    """The input, with more parts in its last message from the user."""
    items = [] if isinstance(given, str) else list(given)
    last = items[-1] if items else None
    content: str | list[models.InputPart] = given if isinstance(given, str) else []
    if isinstance(last, models.InputMessage) and last.role == "user":
        content = last.content
        items.pop()
    if isinstance(content, str):
        content = [models.InputText(text=content)]
    return [*items, models.InputMessage(role="user", content=[*content, *parts])]


def _file_parts(
    link: Link, files: Sequence[Attachment]
) -> Flow[list[models.InputPart]]:
    parts: list[models.InputPart] = []
    room = _INLINE_BYTES
    for each in files:
        if isinstance(each, Upload):
            parts.append((yield from _uploaded(link, each)))
            continue
        path = Path(each)
        try:
            inline = yield from offload(partial(_inline, path, room))
            if inline:
                part, size = inline
                room -= size
            else:
                part = yield from cleaning_up(partial(_uploaded_path, link, path))
        except OSError as error:
            raise errors.ArgumentError(f"{path}: {error.strerror}") from None
        parts.append(part)
    return parts


def _name_and_type(path: Path) -> tuple[str, str]:
    name = os.fsencode(path.name).decode(errors="replace")
    return name, media_types.for_name(name) or "application/octet-stream"


def _inline(path: Path, room: int) -> tuple[models.InputFile, int] | None:
    """A part that holds the file, and its size, unless it is too large or a pipe."""
    if not path.is_file() or path.stat().st_size > room:
        return None
    name, media_type = _name_and_type(path)
    content = path.read_bytes()
    url = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    return models.InputFile(filename=name, file_data=url), len(content)


def _uploaded_path(link: Link, path: Path, files: ExitStack) -> Flow[models.InputFile]:
    def opened() -> Upload:
        # Unbuffered, or closing a pipe would wait for a read that was abandoned.
        file: BinaryIO = path.open("rb", buffering=0)
        return Upload(file, *_name_and_type(path))

    # A named pipe opens only once it has a writer.
    upload = yield from offload(opened, abandon_on_cancel=True)
    files.enter_context(upload.file)
    return (yield from _uploaded(link, upload))


def _uploaded(link: Link, upload: Upload) -> Flow[models.InputFile]:
    stored = yield from link.call(_operations.UPLOAD_FILE, file=upload)
    return models.InputFile(filename=upload.filename, file_id=stored.id)
