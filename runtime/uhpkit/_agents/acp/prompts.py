"""Puts into words whatever an agent cannot be given in another way."""

import base64
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from uhpkit._agents.acp.memory import Memory
from uhpkit._harness_api.task import Task, Turn
from uhpkit._util import media_types

# What model vendors accept. An agent can still open any other image as a file.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MAX_IMAGE_BYTES = 3 * 1024 * 1024


def instructions(task: Task, *, with_skills: bool) -> str:
    parts = [task.instructions]
    if with_skills and task.skills:
        lines = (f"- {name}: {at / 'SKILL.md'}" for name, at in task.skills.items())
        parts.append(
            "You have these skills. Read one's file before work that it suits."
        )
        parts.append("\n".join(lines))
    if with_skills and task.disabled_skills:
        parts.append(f"Never use these skills: {', '.join(task.disabled_skills)}.")
    return "\n\n".join(filter(None, parts))


def blocks(
    task: Task, memory: Memory, instructions: str, *, with_images: bool
) -> list[dict[str, str]]:
    """The content of a prompt. It blocks."""
    parts = []
    if missed := memory.missed(task.history):
        parts.append(_recap(missed))
    if not memory.follows(instructions):
        parts.append(
            f"Follow these instructions, in place of any from earlier turns:\n{instructions}"
            if instructions
            else "The instructions from earlier turns no longer apply."
        )
    if task.files:
        parts.append(
            "\n- ".join(["The user attached these files:", *map(str, task.files)])
        )
    # An agent would run `/logout` and the like as a command of its own.
    if parts or task.prompt.lstrip().startswith(("/", "$")):
        parts.append(f"The user's message:\n{task.prompt}")
    text = {"type": "text", "text": "\n\n".join(parts) or task.prompt}
    return [text, *_images(task.files if with_images else ())]


def _recap(turns: Sequence[Turn]) -> str:
    # As JSON, so that no turn's text can pass for another turn.
    records = (
        {"user": turn.prompt, "assistant": turn.output_text, "status": turn.status}
        for turn in turns
    )
    lines = (json.dumps(each, ensure_ascii=False) for each in records)
    heading = "For context only, these turns came before; you may recall parts of them:"
    return "\n".join([heading, *lines])


def _images(files: Sequence[Path]) -> Iterator[dict[str, str]]:
    for file in files:
        kind = media_types.for_name(file.name)
        is_plain = file.is_file() and not file.is_symlink()
        if (
            kind in _IMAGE_TYPES
            and is_plain
            and file.stat().st_size <= _MAX_IMAGE_BYTES
        ):
            data = base64.b64encode(file.read_bytes()).decode()
            yield {"type": "image", "mimeType": kind, "data": data}
