"""Reads a request's `input` into a prompt, earlier exchanges and files."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from uhpkit._util import media_types
from uhpkit_api import errors, models

_DATA_URL = re.compile(r"data:([^,]{0,256}),", re.IGNORECASE)
_MAX_NAME_BYTES = 200
# Where each kind of part has its text. An answer may be sent back as it was received.
_TEXT_FIELDS = {"input_text": "text", "output_text": "text", "refusal": "refusal"}


class InputFile(NamedTuple):
    param: str
    name: str | None
    content: bytes | None
    file_id: str | None


@dataclass
class Input:
    exchanges: list[list[str]] = field(default_factory=list)
    """What the user said and what was answered. The last is the task itself."""
    instructions: list[str] = field(default_factory=list)
    files: list[InputFile] = field(default_factory=list)


def _invalid(param: str, problem: str) -> errors.APIError:
    return errors.InvalidInputError(f"'{param}' {problem}.", param=param)


def as_items(given: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A stored input as a list, in which a plain string is one message of the user's."""
    if not isinstance(given, str):
        return given
    text = {"type": "input_text", "text": given}
    return [{"type": "message", "role": "user", "content": [text]}]


def read(given: str | Sequence[models.InputItem]) -> Input:
    if isinstance(given, str):
        return Input([[given, ""]])
    result = Input()
    turns: list[tuple[list[str], list[str]]] = [([], [])]
    for role, param, part in _parts(given):
        if isinstance(part, models.InputFile | models.InputImage):
            result.files.append(_file(param, part))
            part = ""
        if role in ("system", "developer"):
            result.instructions.append(part)
        elif role == "assistant":
            turns[-1][1].append(part)
        elif turns[-1][1]:
            turns.append(([part], []))
        else:
            turns[-1][0].append(part)
    if turns[-1][1] or not turns[-1][0]:
        problem = "must end with something from the user"
        if given and _is_agents_work(given[-1]):
            problem += (
                ", as the agent runs its own tools; OpenAI's clients need /openai/v1"
            )
        raise _invalid("input", problem)
    result.exchanges = [
        ["\n\n".join(filter(None, side)) for side in turn] for turn in turns
    ]
    return result


def _is_agents_work(item: models.InputItem) -> bool:
    """Whether an item is an earlier turn's reasoning, tool call or tool result."""
    kind = str(item.type)
    return kind in ("reasoning", "mcp_list_tools") or kind.endswith(
        ("_call", "_call_output")
    )


def _parts(
    items: Sequence[models.InputItem],
) -> Iterator[tuple[str, str, str | models.InputFile | models.InputImage]]:
    for index, item in enumerate(items):
        param = f"input.{index}"
        if _is_agents_work(item):
            # History holds only text, so this says no more than that a turn was answered.
            yield "assistant", param, ""
        elif not isinstance(item, models.InputMessage):
            yield "user", param, _content(param, item)
        elif item.role not in ("user", "assistant", "system", "developer"):
            raise _invalid(
                f"{param}.role", "must be user, assistant, system or developer"
            )
        elif isinstance(item.content, str):
            yield item.role, param, item.content
        elif item.role == "assistant" and not item.content:
            yield item.role, param, ""
        else:
            for number, part in enumerate(item.content):
                place = f"{param}.content.{number}"
                yield item.role, place, _content(place, part)


def _content(
    param: str, part: models.InputPart | models.UnknownInputItem
) -> str | models.InputFile | models.InputImage:
    if isinstance(part, models.InputFile | models.InputImage):
        return part
    text = getattr(part, _TEXT_FIELDS.get(str(part.type), ""), None)
    if isinstance(text, str):
        return text
    raise _invalid(f"{param}.type", "is not a kind of input that this server takes")


def _file(param: str, part: models.InputFile | models.InputImage) -> InputFile:
    if isinstance(part, models.InputFile):
        key, data, name = "file_data", part.file_data, part.filename
    else:
        key, data, name = "image_url", part.image_url, None
    if (data is None) == (part.file_id is None):
        raise _invalid(param, f"needs either {key} or file_id")
    if data is None:
        return InputFile(f"{param}.file_id", name, None, part.file_id)
    header = _DATA_URL.match(data)
    media_type, *options = (header[1].lower() if header else ";base64").split(";")
    payload = unquote_to_bytes(data[header.end() :] if header else data)
    if "base64" in options:
        try:
            payload = base64.b64decode(b"".join(payload.split()), validate=True)
        except ValueError:
            problem = "must be a data URL with valid base64; other URLs are not fetched"
            raise _invalid(f"{param}.{key}", problem) from None
    stem = "image" if key == "image_url" else "file"
    name = name or stem + media_types.extension(media_type)
    return InputFile(param, name, payload, None)


def plain_name(name: str) -> str:
    """A name that can only be a file directly inside a folder (FILE-8)."""
    last = re.split(r"[/\\]", name)[-1]
    printable = "".join(each if each.isprintable() else "_" for each in last).strip()
    if len(printable.encode()) > _MAX_NAME_BYTES:
        suffix = PurePosixPath(printable).suffix[:10]
        printable = (
            printable.encode()[: _MAX_NAME_BYTES - 40].decode(errors="ignore") + suffix
        )
    return printable if printable.strip(".") else "file"


def distinct(names: list[str]) -> list[str]:
    """The names, numbered where one is a repeat or is the folder of another."""
    counts = {str(up): 1 for name in names for up in PurePosixPath(name).parents[:-1]}
    result = []
    for name in names:
        candidate, path = name, PurePosixPath(name)
        while candidate in counts:
            counts[name] += 1
            candidate = str(path.with_stem(f"{path.stem}-{counts[name]}"))
        counts[candidate] = 1
        result.append(candidate)
    return result
