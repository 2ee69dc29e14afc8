"""The tools that a task brings to an agent, in a form that any framework can take."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from uhpkit._harness_api.tools import ServerTool, ToolError
from uhpkit._util import threads


class ToolImage(NamedTuple):
    """An image in a tool's output."""

    media_type: str
    base64: str


@dataclass(frozen=True)
class ToolOutput:
    """What a tool gives back to the model."""

    text: str
    is_error: bool = False
    images: Sequence[ToolImage] = ()


NOT_AN_OBJECT = ToolOutput("The arguments must be a JSON object.", is_error=True)


@dataclass(frozen=True)
class TaskTool:
    """A tool of the server's or of one of the task's MCP servers, or the one that reads its skills."""

    name: str
    description: str
    schema: dict[str, Any]
    call: Callable[[dict[str, Any]], Awaitable[ToolOutput]]
    """It gives a failure as output, for the model to read."""


def from_server(tool: ServerTool) -> TaskTool:
    """Return one of the server's own tools."""

    async def call(arguments: dict[str, Any]) -> ToolOutput:
        try:
            return ToolOutput(await tool.handler(arguments))
        except ToolError as error:
            return ToolOutput(str(error), is_error=True)

    return TaskTool(tool.name, tool.description, dict(tool.input_schema), call)


def skill_reader(skills: Mapping[str, Path]) -> TaskTool:
    """Return the tool through which an agent with no shell reads its skills."""

    async def call(arguments: dict[str, Any]) -> ToolOutput:
        skill = str(arguments.get("skill"))
        file = arguments.get("file") or "SKILL.md"
        if skill not in skills:
            return ToolOutput(f"There is no skill {skill!r}.", is_error=True)
        return await threads.run_step(_read_skill_file, skills[skill], str(file))

    file_description = "A file of the skill, if not its SKILL.md"
    return TaskTool(
        name="read_skill",
        description="Read a skill's instructions. Do so before work that the skill suits.",
        schema={
            "type": "object",
            "properties": {
                "skill": {"type": "string", "enum": list(skills)},
                "file": {"type": "string", "description": file_description},
            },
            "required": ["skill"],
        },
        call=call,
    )


def _read_skill_file(folder: Path, name: str) -> ToolOutput:
    # The model's text picks from a listing, and never becomes a path.
    files = {
        each.relative_to(folder).as_posix(): each
        for each in sorted(folder.rglob("*"))
        if each.is_file() and not each.is_symlink()
    }
    file = files.get(name.removeprefix("./"))
    if not file:
        problem = f"The skill has no file {name!r}. It has: {', '.join(files)}"
        return ToolOutput(problem, is_error=True)
    return ToolOutput(file.read_text(encoding="utf-8-sig", errors="replace"))
