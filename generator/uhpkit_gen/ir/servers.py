"""Tells users of the operations that a document places on a server of their own."""

from uhpkit_gen.openapi.structure import OperationNode


def note_on_server(operation: OperationNode) -> str | None:
    """Warn of an operation's own server, and return a sentence for its docstring.

    A client calls only its `base_url`, so that no document can lead a credential elsewhere.
    """
    owner = operation.node if operation.node.get("servers") else operation.path_item
    own = _urls(owner.get("servers", ()))
    usual = _urls(owner.document.root.get("servers") or [{"url": "/"}])
    if not own or set(usual) <= set(own):
        return None
    where = " or ".join(repr(each or "/") for each in own)
    (owner / "servers").warn(
        f"{operation} has its own server, which is left out; "
        f"call it with a client whose base_url is for {where}"
    )
    return f"It has its own server: use a client whose `base_url` is for {where}."


def _urls(servers: list[dict[str, object]]) -> list[str]:
    return [str(each.get("url")).rstrip("/") for each in servers]
