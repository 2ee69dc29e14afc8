"""Compares where an API is served.

A host belongs to a deployment, and a client is told it. The path after the host is the
start of every operation's own.
"""

from collections.abc import Iterator
from itertools import islice, product
from urllib.parse import urlsplit

from uhpkit_gen.diff.changes import (
    BREAKING,
    HARMLESS,
    Location,
    SpecChange,
    list_values,
)
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.structure import OperationNode

_MAX_URLS = 1024


def compare_base_paths(old: Document, new: Document) -> list[SpecChange]:
    """Compare the base paths of two documents' servers."""
    before, after = (
        set(map(_base_path, _urls((each.root / "servers").elements())))
        for each in (old, new)
    )
    where = Location("Document", "#/servers")
    if before - after:
        message = (
            f"the base path changes from {list_values(before)} to {list_values(after)}"
        )
        return [where.change(BREAKING, message)]
    if after - before:
        message = f"the base path may now also be {list_values(after - before)}"
        return [where.change(HARMLESS, message)]
    return []


def keep_first_base_path(servers: Node, document: Document) -> None:
    """Give a document that has lost its servers the base path of the first of them."""
    paths = sorted(map(_base_path, _urls(servers.elements()[:1])))
    if paths != ["/"]:
        document.data["servers"] = [{"url": path} for path in paths]


def compare_own_servers(
    old: OperationNode, new: OperationNode, where: Location
) -> Iterator[SpecChange]:
    """Compare the servers of an operation that has its own, whose hosts count too."""
    if not (_own_servers(old) or _own_servers(new)):
        return
    before, after = (
        _urls(_own_servers(each) or (each.node.document.root / "servers").elements())
        for each in (old, new)
    )
    if before - after:
        message = f"its servers no longer include {list_values(before - after)}"
        yield where.change(BREAKING, message)
    elif after - before:
        message = f"its servers now include {list_values(after - before)}"
        yield where.change(HARMLESS, message)


def _own_servers(operation: OperationNode) -> list[Node]:
    own = (operation.node / "servers").elements()
    return own or (operation.path_item / "servers").elements()


def _urls(servers: list[Node]) -> set[str]:
    """Each URL that some servers stand for. With none, OpenAPI assumes `/`."""
    return {url.rstrip("/") or "/" for s in servers for url in _expand(s)} or {"/"}


def _expand(server: Node) -> Iterator[str]:
    """A server's URL, with each combination of its variables' values."""
    # Text and the names of variables take turns.
    pieces = structure.PLACEHOLDER.split(str(server.get("url", "")))
    choices = [
        _values(server / "variables" / piece) if index % 2 else [piece]
        for index, piece in enumerate(pieces)
    ]
    return map("".join, islice(product(*choices), _MAX_URLS))


def _values(variable: Node) -> list[str]:
    listed = [str(each.value) for each in (variable / "enum").elements()]
    return sorted(listed) or [str(variable.get("default", variable.path[-1]))]


def _base_path(url: str) -> str:
    try:
        return "/" + urlsplit(url).path.strip("/")
    except ValueError:
        return url
