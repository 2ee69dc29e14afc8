"""`uhpkit memories` makes, shares, fills and searches a server's memories."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import click
from pydantic import BaseModel

from uhpkit import Client, UHPError
from uhpkit._client import as_upload, models
from uhpkit_cli import names, remote, terminal
from uhpkit_cli.groups import ListingGroup
from uhpkit_cli.reports import memories as reports

_PRIVILEGES = get_args(models.MemoryPrivilegeValue.__value__)
_TEXT_SIGNALS = ("query", "text")

_harness_option = click.option(
    "--harness", metavar="NAME", help="Its agent, in place of a PRINCIPAL."
)
_all_option = click.option(
    "--all", "include_all", is_flag=True, help="Include what is no longer active."
)
_as_of_option = click.option(
    "--as-of", metavar="TIME", help="As the memory was then, in ISO 8601."
)


@click.group("memories", cls=ListingGroup)
def command() -> None:
    """Make, share, fill and search a server's memories. The default is to list them.

    A MEMORY is an id, a name, or a path such as team/plans.
    """


_with_client = remote.with_client(for_memories=True)


def _given(**fields: object) -> dict[str, Any]:
    """The fields that have a value, as a request may not have null for the others."""
    return {name: value for name, value in fields.items() if value is not None}


def _say_list(items: Sequence[BaseModel]) -> None:
    terminal.say_json({"data": [each.model_dump() for each in items]})


# The tree


@command.command("list")
@click.argument("memory", required=False)
@_with_client
def list_memories(client: Client, memory: str | None, as_json: bool) -> None:
    """List all the memories that you can see, or those from MEMORY down."""
    top = client.get_memory(names.memory_id(client, memory)) if memory else None
    found = list(names.walk_memories(client, top))
    if as_json:
        _say_list([each.memory for each in found])
    else:
        reports.show_tree(found)


@command.command()
@click.argument("name")
@click.option("--description", help="What it is for. Agents are told.")
@click.option("--parent", metavar="MEMORY")
@click.option("--restricted", is_flag=True, help="Inherit no grants from above.")
@click.option("--provider", metavar="ID", help="[default: the parent's]")
@_with_client
def create(
    client: Client, parent: str | None, restricted: bool, as_json: bool, **fields: str
) -> None:
    """Make a memory, and print its id."""
    parent_id = None if parent is None else names.memory_id(client, parent)
    given = _given(parent_id=parent_id, restricted=restricted, **fields)
    made = client.create_memory(models.MemoryCreate(**given))
    remote.report(made, as_json, made.id)


@command.command()
@click.argument("memory")
@click.argument("record_id", required=False)
@_with_client
def show(client: Client, memory: str, record_id: str | None, as_json: bool) -> None:
    """Show a memory with its grants, or each version of one of its records."""
    memory_id = names.memory_id(client, memory)
    if record_id:
        _show_records(_versions(client, memory_id, record_id), as_json)
        return
    found = client.get_memory(memory_id)
    grants = None
    if "delete" in found.privileges:  # MEM-28: nobody else may list them.
        grants = client.list_memory_grants(memory_id).data or []
    if as_json:
        listed = None if grants is None else [each.model_dump() for each in grants]
        terminal.say_json(found.model_dump() | {"grants": listed})
    else:
        reports.show_memory(found, grants or [])


def _versions(
    client: Client, memory_id: str, record_id: str
) -> list[models.MemoryRecord]:
    provider = _provider_of(client, memory_id)
    if provider and (provider.history or {}).get("content") == "versions":
        return client.get_memory_record_history(memory_id, record_id).data or []
    return [client.get_memory_record(memory_id, record_id)]


def _provider_of(client: Client, memory_id: str) -> models.MemoryProvider | None:
    """What a memory's provider declares, if the server says which that is."""
    name = client.get_memory(memory_id).provider
    listed = client.list_memory_providers().data or []
    return next((each for each in listed if name in (each.id, None)), None)


@command.command()
@click.argument("memory")
@click.option("--recursive", is_flag=True, help="Also delete the memories inside it.")
@_with_client
def delete(client: Client, memory: str, recursive: bool, as_json: bool) -> None:
    """Delete a memory for good, with its records."""
    memory_id = names.memory_id(client, memory)
    if not recursive and client.list_memories(parent=memory_id).data:
        raise UHPError(f"{memory} holds other memories; --recursive deletes them too")
    deleted = client.delete_memory(memory_id)
    if as_json:
        terminal.say_json(deleted.model_dump())
        return
    for each in deleted.memories or [memory_id]:
        terminal.say(f"{each}: deleted")


# Grants


def _parse_privileges(
    _context: click.Context, _option: click.Parameter, given: str | None
) -> list[str] | None:
    if given is None:
        return None
    chosen = _PRIVILEGES if given == "all" else given.replace(",", " ").split()
    if not chosen or not set(chosen) <= set(_PRIVILEGES):
        raise click.BadParameter(f"give all, or some of {','.join(_PRIVILEGES)}")
    return list(dict.fromkeys(chosen))


def _grantee(
    client: Client, principal: str | None, harness: str | None
) -> tuple[str, str | None]:
    """The principal that the command names, and its harness's id if it is an agent."""
    if principal and not harness:
        return (principal if ":" in principal else f"member:{principal}"), None
    if harness and not principal:
        harness_id = names.harness_id(client, harness)
        return client.list_harness_memories(harness_id).principal, harness_id
    raise click.UsageError("give either a PRINCIPAL or --harness")


@command.command()
@click.argument("memory")
@click.argument("principal", required=False)
@_harness_option
@click.option(
    "--privileges",
    metavar="LIST",
    callback=_parse_privileges,
    help="all, or some of read,write,create,delete.  [default: read]",
)
@click.option(
    "--default",
    "is_default",
    is_flag=True,
    help="Make it the harness's default memory. This also grants write.",
)
@_with_client
def grant(
    client: Client,
    memory: str,
    principal: str | None,
    harness: str | None,
    privileges: list[models.MemoryPrivilegeValue] | None,
    is_default: bool,
    as_json: bool,
) -> None:
    """Give privileges on a memory and all inside it, in place of any given there before.

    A PRINCIPAL is a member's name, or has a kind, as in group:sales.
    """
    if is_default and not harness:
        raise click.UsageError("--default needs --harness")
    grantee, harness_id = _grantee(client, principal, harness)
    memory_id = names.memory_id(client, memory)
    privileges = privileges or ["read"]
    if is_default and "write" not in privileges:  # MEM-107
        privileges.append("write")
    body = models.MemoryGrantCreate(principal=grantee, privileges=privileges)
    made = client.create_memory_grant(memory_id, body)
    remote.report(made, as_json, reports.describe_grant(made))
    if is_default and harness_id:
        agent = _set_default(client, harness_id, memory_id)
        terminal.note(f"{memory} is now the default memory of {harness}.")
        if agent.observe is not False:  # MEM-108
            terminal.note("Each of its turns will be sent to that memory's provider.")


def _set_default(
    client: Client, harness_id: str, memory_id: str
) -> models.HarnessMemories:
    # A server may reset the setting that a request leaves out.
    kept = _given(observe=client.list_harness_memories(harness_id).observe)
    settings = models.HarnessMemorySettings(default_memory_id=memory_id, **kept)
    return client.set_harness_memories(harness_id, settings)


@command.command()
@click.argument("memory")
@click.argument("principal", required=False)
@_harness_option
@_with_client
def revoke(
    client: Client,
    memory: str,
    principal: str | None,
    harness: str | None,
    as_json: bool,
) -> None:
    """Take back the grant that was made on a memory."""
    grantee, _ = _grantee(client, principal, harness)
    memory_id = names.memory_id(client, memory)
    grants = client.list_memory_grants(memory_id).data or []
    held = [each for each in grants if each.principal == grantee]
    own = [each for each in held if each.memory_id == memory_id]
    above = ", ".join(each.memory_id for each in held if each not in own)
    if not own:
        hint = f"; it inherits one from {above}" if above else ""
        raise UHPError(f"{grantee} has no grant on {memory}{hint}")
    revoked = client.delete_memory_grant(memory_id, own[0].id)
    remote.report(revoked, as_json, f"{grantee}: revoked")
    if above:
        terminal.warn([f"{grantee} still inherits a grant from {above}"])


# Records


@command.command()
@click.argument("memory")
@click.argument("text", required=False)
@click.option("--title", help="One line.")
@click.option(
    "--type",
    "record_type",
    default="note",
    show_default=True,
    help="Such as fact or procedure.",
)
@click.option(
    "--file",
    "files",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="Attach a file.",
)
@click.option("--standing", is_flag=True, help="Tell it to agents as a session starts.")
@_with_client
def add(
    client: Client,
    memory: str,
    text: str | None,
    title: str | None,
    record_type: str,
    files: tuple[Path, ...],
    standing: bool,
    as_json: bool,
) -> None:
    """Add a record, and print its id. With no TEXT, title or file, or -, read standard input."""
    memory_id = names.memory_id(client, memory)
    if text is None and not (title or files):
        text = "-"
    parts = []
    if text is not None:
        parts.append(models.MemoryContentPart(type="text", text=_read_text(text)))
    parts += [_file_part(client, path) for path in files]
    fields = _given(
        title=title,
        content=parts or None,
        attributes={"standing": True} if standing else None,
    )
    body = models.MemoryRecordCreate(type=record_type, **fields)
    record = client.remember_record(memory_id, body)
    remote.report(record, as_json, record.id)


def _read_text(argument: str) -> str:
    given = os.fsencode(argument)
    if argument == "-":
        given = terminal.read_standard_input("text").rstrip(b"\r\n")
    try:
        text = given.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UHPError("the text is not UTF-8; attach it with --file") from None
    if not text.strip():
        raise UHPError("the text is empty")
    return text


def _file_part(client: Client, path: Path) -> models.MemoryContentPart:
    with path.open("rb") as file:
        stored = client.upload_file(file=as_upload(file, path))
    return models.MemoryContentPart(type="file", file=models.MemoryFile(id=stored.id))


@command.command()
@click.argument("memory")
@click.option("--type", "record_type", help="Only records of this type.")
@_all_option
@_as_of_option
@click.option("--limit", type=click.IntRange(1, 2**31), help="[default: all]")
@_with_client
def records(
    client: Client,
    memory: str,
    record_type: str | None,
    include_all: bool,
    as_of: str | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """List a memory's own records, in the server's order."""
    found = _each_record(
        client,
        names.memory_id(client, memory),
        type=record_type,
        include="all" if include_all else None,
        as_of=as_of,
    )
    _show_records(islice(found, limit), as_json)


def _each_record(
    client: Client, memory_id: str, **selection: Any
) -> Iterator[models.MemoryRecord]:
    cursor = None
    followed: set[str | None] = set()
    while cursor not in followed:
        followed.add(cursor)
        page = client.list_memory_records(memory_id, cursor=cursor, **selection)
        yield from page.data or ()
        if not page.next:
            return
        cursor = page.next
    raise UHPError("the server's pages of records go round in a circle")


def _show_records(found: Iterable[models.MemoryRecord], as_json: bool) -> None:
    if as_json:
        _say_list(list(found))
        return
    for record in found:
        reports.show_record(record)


@command.command()
@click.argument("memory")
@click.argument("words", nargs=-1, required=True)
@click.option("--type", "types", multiple=True, help="Only records of this type.")
@click.option("--depth", type=click.IntRange(0), help="Levels below.  [default: all]")
@_all_option
@_as_of_option
@click.option("--limit", type=click.IntRange(1, 100), help="[default: the server's]")
@_with_client
def search(
    client: Client,
    memory: str,
    words: tuple[str, ...],
    types: tuple[str, ...],
    include_all: bool,
    as_json: bool,
    **options: object,
) -> None:
    """Search a memory and all inside it, by words and by meaning as its provider can."""
    memory_id = names.memory_id(client, memory)
    provider = _provider_of(client, memory_id)
    declared = (provider.recall or {}).get("signals") if provider else None
    # If it declares neither, its answer to both says what it could not do (MEM-84).
    signals = [each for each in _TEXT_SIGNALS if each in (declared or ())]
    fields = _given(
        types=list(types) or None,
        include="all" if include_all else None,
        **dict.fromkeys(signals or _TEXT_SIGNALS, " ".join(words)),
        **options,
    )
    found = client.recall_memory(memory_id, models.MemoryRecallRequest(**fields))
    terminal.warn(f"the search was degraded: {each}" for each in found.degraded)
    if as_json:
        terminal.say_json(found.model_dump())
    else:
        reports.show_matches(found, memory_id)


@command.command()
@click.argument("memory")
@click.argument("record_ids", metavar="RECORD_ID...", nargs=-1, required=True)
@_with_client
def forget(
    client: Client, memory: str, record_ids: tuple[str, ...], as_json: bool
) -> None:
    """Take records out of lists and searches. Their history stays."""
    memory_id = names.memory_id(client, memory)
    forgotten = []
    for record_id in record_ids:
        forgotten.append(client.forget_memory_record(memory_id, record_id))
        if not as_json:
            terminal.say(f"{record_id}: forgotten")
    if as_json:
        _say_list(forgotten)


@command.command()
@click.argument("memory")
@click.argument("record_ids", metavar="RECORD_ID...", nargs=-1, required=True)
@_with_client
def erase(
    client: Client, memory: str, record_ids: tuple[str, ...], as_json: bool
) -> None:
    """Destroy records for good, with their history and files.

    Exit status is 1 if one was not erased, or if something of it survives.
    """
    body = models.MemoryErase(record_ids=list(record_ids))
    outcome = client.erase_memory_records(names.memory_id(client, memory), body)
    if as_json:
        terminal.say_json(outcome.model_dump())
    else:
        for each in outcome.erased:
            terminal.say(f"{each}: erased")
    reported = {*outcome.erased, *outcome.unreachable}
    problems = [f"a copy of {each} survives" for each in outcome.unreachable]  # MEM-70
    problems += [f"{id} was not erased" for id in record_ids if id not in reported]
    terminal.warn(problems)
    if problems:
        raise SystemExit(1)
