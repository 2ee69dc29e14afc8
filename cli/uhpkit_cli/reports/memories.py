"""Prints memories, their grants and their records. All of their text is others' writing."""

from collections.abc import Iterator, Sequence

from uhpkit._client import models
from uhpkit_cli import terminal
from uhpkit_cli.names import PlacedMemory


def show_tree(memories: Sequence[PlacedMemory]) -> None:
    """Print a row for each memory, with children indented under their parent."""
    rows = [
        (
            memory.id,
            "  " * (len(names) - 1) + memory.name,
            _record_count(memory),
            "yes" if memory.restricted else "no",
            ",".join(memory.privileges),
        )
        for memory, names in memories
    ]
    terminal.table([("ID", "NAME", "RECORDS", "RESTRICTED", "PRIVILEGES"), *rows])


def show_memory(memory: models.Memory, grants: Sequence[models.MemoryGrant]) -> None:
    """Print what there is to say of one memory."""
    rows = [
        ("id", memory.id),
        ("name", memory.name),
        ("description", memory.description),
        ("parent", memory.parent_id),
        ("provider", memory.provider),
        ("restricted", "yes" if memory.restricted else "no"),
        ("records", _record_count(memory)),
        ("privileges", ",".join(memory.privileges)),
    ]
    terminal.table([*rows, *(("grant", describe_grant(each)) for each in grants)])


def describe_grant(grant: models.MemoryGrant) -> str:
    """Say who may do what, and where an inherited grant was made."""
    origin = f" (from {grant.memory_id})" if grant.inherited else ""
    return f"{grant.principal}: {','.join(grant.privileges)}{origin}"


def _record_count(memory: models.Memory) -> str:
    count = memory.records.count if memory.records else None
    return "" if count is None else str(count)


def show_record(record: models.MemoryRecord, *remarks: str) -> None:
    """Print a heading, and the record's text indented, so that it cannot pass for one."""
    terminal.say("  ".join([record.id, record.type, *_standing(record), *remarks]))
    for text in _texts(record):
        for line in text.expandtabs().splitlines():
            terminal.say(f"    {line}")


def _standing(record: models.MemoryRecord) -> Iterator[str]:
    """What a reader needs in order to judge a record: its state, writer and times."""
    if record.version and record.version > 1:
        yield f"version {record.version}"
    if record.status and record.status != "active":
        yield record.status
    if record.written_by:
        yield f"by {record.written_by.kind}:{record.written_by.id}"
    if record.time and record.time.written_at:
        yield record.time.written_at
    if record.time and record.time.valid_to:
        yield f"true until {record.time.valid_to}"


def _texts(record: models.MemoryRecord) -> Iterator[str]:
    if record.title:
        yield f"# {record.title}"
    for part in record.content or ():
        speaker = part.name or part.role
        words = [f"{speaker}:"] if speaker else []
        if part.file:
            words.append(f"[file {part.file.name or part.file.id}]")
        elif part.type != "text":
            words.append(f"[{part.type}]")
        yield " ".join(filter(None, [*words, part.text]))


def show_matches(found: models.MemoryRecall, searched_id: str) -> None:
    """Print a search's results in order, with what found each."""
    for match in found.results:
        remarks = []
        if match.memory.id != searched_id:
            remarks.append(f"in {match.memory.name or match.memory.id}")
        if match.why:
            remarks.append(f"({', '.join(match.why)})")
        show_record(match.record, *remarks)
    if not found.results:
        terminal.note("Nothing was found.")
    elif found.abstain:  # MEM-85
        terminal.note("In the provider's view, none of these answers the question.")
