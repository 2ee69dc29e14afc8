"""Reads a request's `input` into a prompt, earlier exchanges and files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from uhpkit._tasks.request import data_urls
from uhpkit._tasks.turns import Exchange
from uhpkit._util import media_types
from uhpkit._util.errors import invalid
from uhpkit_api import errors, models

# Where each kind of part has its text. An answer may be sent back as it was received.
_TEXT_FIELDS = {"input_text": "text", "output_text": "text", "refusal": "refusal"}
_NEW_MESSAGE = "new message"
"""Stands in place of a role, where a message of the user's begins."""

_Part = (
    str | models.InputFile | models.InputImage | models.InputResponse | models.Resume
)


class GivenFile(NamedTuple):
    """A file in a request's input: its bytes, or the id of a stored one."""

    param: str
    name: str
    content: bytes | None = None
    file_id: str = ""


@dataclass
class TaskInput:
    """A request's input, sorted by what each part is for."""

    exchanges: list[Exchange] = field(default_factory=list)
    """What the user said and what was answered. The last is the task itself."""
    instructions: list[str] = field(default_factory=list)
    files: list[GivenFile] = field(default_factory=list)
    follow_ups: list[models.InputResponse | models.Resume] = field(default_factory=list)
    last_message: tuple[str, str] | None = None
    """If the task's prompt is several messages: the earlier ones, and the last."""


def as_items(given: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return a stored input as a list, in which a plain string is one message of the user's."""
    if not isinstance(given, str):
        return given
    text = {"type": "input_text", "text": given}
    return [{"type": "message", "role": "user", "content": [text]}]


def read(given: str | Sequence[models.InputItem], max_files: int) -> TaskInput:
    """Read an input that has no references left, or raise what is wrong with it."""
    if isinstance(given, str):
        return TaskInput([Exchange(given)])
    result = TaskInput()
    prompts: list[str] = []
    answers: list[str] = []
    last_start = 0
    for role, param, part in _parts(given):
        if isinstance(part, models.InputResponse | models.Resume):
            result.follow_ups.append(part)
            part = ""
        if role == _NEW_MESSAGE:
            last_start = 0 if answers else len(prompts)
            continue
        if isinstance(part, models.InputFile | models.InputImage):
            if len(result.files) == max_files:
                raise errors.FileTooLargeError(
                    f"'input' has more files than the limit of {max_files}.",
                    param="input",
                    detail={"max_files": max_files},
                )
            result.files.append(_file(param, part))
            part = ""
        if role in ("system", "developer"):
            result.instructions.append(part)
        elif role == "assistant":
            answers.append(part)
        elif answers:  # The user speaks again, so the next exchange begins.
            result.exchanges.append(Exchange(_joined(prompts), _joined(answers)))
            prompts, answers, last_start = [part], [], 0
        else:
            prompts.append(part)
    if answers or not prompts:
        problem = "must end with something from the user"
        if given and _is_agents_work(given[-1]):
            problem += (
                ", as the agent runs its own tools; OpenAI's clients need /openai/v1"
            )
        raise invalid("input", problem)
    result.exchanges.append(Exchange(_joined(prompts)))
    if any(prompts[:last_start]) and any(prompts[last_start:]):
        result.last_message = _joined(prompts[:last_start]), _joined(
            prompts[last_start:]
        )
    return result


def _joined(texts: list[str]) -> str:
    return "\n\n".join(filter(None, texts))


def _is_agents_work(item: models.InputItem) -> bool:
    """Whether an item is an earlier turn's reasoning, tool call or tool result."""
    kind = str(item.type)
    return kind in ("reasoning", "mcp_list_tools") or kind.endswith(
        ("_call", "_call_output")
    )


def _parts(
    items: Sequence[models.InputItem],
) -> Iterator[tuple[str, str, _Part]]:
    """Yield the role, the place in the request and the content of each part."""
    for index, item in enumerate(items):
        param = f"input.{index}"
        if isinstance(item, models.InputMessage) and item.role == "user":
            yield _NEW_MESSAGE, param, ""
        if isinstance(item, models.InputResponse | models.Resume):
            yield "user", param, item
        elif _is_agents_work(item):
            # History holds only text, so this says no more than that a turn was answered.
            yield "assistant", param, ""
        elif not isinstance(item, models.InputMessage):
            yield "user", param, _content(param, item)
        elif item.role not in ("user", "assistant", "system", "developer"):
            raise invalid(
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
    raise invalid(f"{param}.type", "is not a kind of input that this server takes")


def _file(param: str, part: models.InputFile | models.InputImage) -> GivenFile:
    if isinstance(part, models.InputFile):
        key, data, name = "file_data", part.file_data, part.filename
    else:
        key, data, name = "image_url", part.image_url, None
    if (data is None) == (part.file_id is None):
        raise invalid(param, f"needs either {key} or file_id")
    if data is None:
        return GivenFile(f"{param}.file_id", name or "", file_id=part.file_id or "")
    try:
        media_type, payload = data_urls.decode(data)
    except ValueError:
        problem = "must be a data URL with valid base64; other URLs are not fetched"
        raise invalid(f"{param}.{key}", problem) from None
    stem = "image" if key == "image_url" else "file"
    name = name or stem + media_types.extension(media_type)
    return GivenFile(param, name, payload)
