"""Writes the prompt, with whatever an agent cannot be given in another way."""

import base64
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from uhpkit._agents.acp.presets import Preset
from uhpkit._agents.acp.session.resume import ResumeState
from uhpkit._harness_api.task import Task, Turn
from uhpkit._util import media_types

# What model vendors accept. An agent can still open any other image as a file.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MAX_IMAGE_BYTES = 3 * 1024 * 1024
_NEW_INSTRUCTIONS = "Follow these instructions, in place of any from earlier turns:\n"
_WITHDRAWN = "The instructions from earlier turns no longer apply."


def full_instructions(task: Task, preset: Preset) -> str:
    """Return the task's instructions, and its skills if the preset cannot give them."""
    if preset.gives_skills:
        return task.instructions
    parts = [task.instructions]
    if task.skills:
        lines = (f"- {name}: {at / 'SKILL.md'}" for name, at in task.skills.items())
        heading = "You have these skills. Read one's file before work that it suits."
        parts += [heading, "\n".join(lines)]
    if task.disabled_skills:
        parts.append(f"Never use these skills: {', '.join(task.disabled_skills)}.")
    return "\n\n".join(filter(None, parts))


def text_block(
    task: Task, state: ResumeState, instructions: str, preface: str
) -> dict[str, str]:
    """Return the prompt, after whatever else the session does not know yet."""
    parts = []
    missed = state.missed_turns(task.history)
    if missed:
        parts.append(_earlier_turns(missed))
    if not state.follows(instructions):
        parts.append(_NEW_INSTRUCTIONS + instructions if instructions else _WITHDRAWN)
    if task.files:
        lines = (f"- {file}" for file in task.files)
        parts.append("\n".join(["The user attached these files:", *lines]))
    if preface:
        parts.append(preface)
    # An agent would run `/logout` and the like as a command of its own.
    if parts or task.prompt.lstrip().startswith(("/", "$")):
        parts.append(f"The user's message:\n{task.prompt}")
    return {"type": "text", "text": "\n\n".join(parts) or task.prompt}


def _earlier_turns(turns: Sequence[Turn]) -> str:
    # As JSON, so that no turn's text can pass for another turn.
    records = (
        {"user": turn.prompt, "assistant": turn.output_text, "status": turn.status}
        for turn in turns
    )
    lines = (json.dumps(each, ensure_ascii=False) for each in records)
    heading = "For context only, these turns came before; you may recall parts of them:"
    return "\n".join([heading, *lines])


def image_blocks(files: Sequence[Path]) -> Iterator[dict[str, str]]:
    """Yield those of the files that a model can be shown as images. It blocks."""
    for file in files:
        media_type = media_types.for_name(file.name)
        if media_type not in _IMAGE_TYPES or file.is_symlink() or not file.is_file():
            continue
        if file.stat().st_size <= _MAX_IMAGE_BYTES:
            data = base64.b64encode(file.read_bytes()).decode()
            yield {"type": "image", "mimeType": media_type, "data": data}
