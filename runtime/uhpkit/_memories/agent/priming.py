"""Tells an agent which memories it has, and their standing records (MEM-115)."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from uhpkit._memories.access import Node
from uhpkit._memories.agent import showing
from uhpkit._memories.members import Member
from uhpkit._memories.memories import Memories
from uhpkit._memories.operations.reading import estimate_tokens
from uhpkit._memories.store import agents
from uhpkit._util import threads
from uhpkit_api import errors, models

MAX_MEMORIES = 20
_RECORD_TOKENS = 4000
_CHILD_TOKENS = 1000
# Three quarters of the budget, as a record's line has more than its text.
_TEXT_BYTES = 3 * _RECORD_TOKENS
_INTRODUCTION = (
    "You have memories that outlast this session. Here are their names, their children and"
    " their standing records. If you have the memory tools, search before you say that you"
    " do not know something from the past, and remember what will matter in later sessions."
)


class Priming(NamedTuple):
    """The text for the agent, and about how many of its tokens each memory added."""

    text: str
    tokens: dict[str, int]


class _Contents(NamedTuple):
    node: Node
    standing: models.MemoryPrime
    children: list[Node]


async def write(memories: Memories, agent: Member, reach: agents.Reach) -> Priming:
    """Return the priming from the first memories that an agent can read."""
    found = []
    for node in reach.readable[:MAX_MEMORIES]:
        try:
            standing = await memories.reading.prime(agent, node.id, _RECORD_TOKENS)
        except (errors.MemoryNotFoundError, errors.MemoryForbiddenError):
            continue  # It has been taken away since the task began.
        read = memories.gate.database.read_large
        children = await read(agents.first_children, agent, node)
        found.append(_Contents(node, standing, children))
    return await threads.run_computation(_compose, found, reach)


def _compose(found: Sequence[_Contents], reach: agents.Reach) -> Priming:
    records = _share(
        [_record_lines(each, len(found)) for each in found], _RECORD_TOKENS
    )
    children = _share(
        [(_line_of(c, parent=c.parent_id) for c in each.children) for each in found],
        _CHILD_TOKENS,
    )
    sections = {}
    for (node, standing, below), own, named in zip(
        found, records, children, strict=True
    ):
        heading = _line_of(
            node,
            default=node.id == reach.default_id,
            has_more_standing_records=standing.truncated
            or len(own) < len(standing.records),
            has_more_children=len(named) < len(below),
        )
        sections[node.id] = "\n".join([heading, *named, *own])
    parts = [_INTRODUCTION, showing.block(sections.values())]
    if len(reach.readable) > MAX_MEMORIES:
        parts.append(f"You have {len(reach.readable) - MAX_MEMORIES} more memories.")
    tokens = {key: estimate_tokens(text) for key, text in sections.items()}
    return Priming("\n".join(parts), tokens)


def _line_of(node: Node, **more: object) -> str:
    return showing.memory(
        node.id, node.name.decode(), node.description.decode(), **more
    )


def _record_lines(contents: _Contents, memory_count: int) -> Iterator[str]:
    """Yield a memory's standing records, each cut so that it leaves room for the others'."""
    for each in contents.standing.records:
        yield showing.record(each, _TEXT_BYTES // memory_count)


def _share(sources: Sequence[Iterable[str]], budget: int) -> list[list[str]]:
    """Take a line from each source in turn. A source stops at its first that does not fit."""
    taken: list[list[str]] = [[] for _ in sources]
    waiting = list(zip(map(iter, sources), taken, strict=True))
    while waiting:
        source, lines = waiting.pop(0)
        line = next(source, None)
        if line and estimate_tokens(line) <= budget:
            budget -= estimate_tokens(line)
            lines.append(line)
            waiting.append((source, lines))
    return taken
