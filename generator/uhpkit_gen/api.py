"""Describes a whole API: its services, its error codes and its versions."""

from collections.abc import Iterator, Sequence

from uhpkit_gen import ir, names, structure
from uhpkit_gen.documents import Document, Node
from uhpkit_gen.messages import Messages
from uhpkit_gen.operations import Operations

_ERROR_BASES = {
    "invalid_request_error": "InvalidRequestError",
    "authentication_error": "AuthenticationError",
    "permission_error": "PermissionDeniedError",
    "rate_limit_error": "RateLimitError",
    "server_error": "ServerError",
}
FIXED_ERRORS = (
    *_ERROR_BASES.values(),
    *("APIError", "ArgumentError", "ProtocolError", "TransportError", "UHPError"),
)
_RETRIES = ("never", "backoff", "after", "idle")


def history(documents: Sequence[Document]) -> ir.History:
    """When each operation and capability of the last document first appeared."""
    operations: dict[tuple[str, str], str] = {}
    capabilities: dict[str, str] = {}
    versions = tuple(_version(document) for document in documents)
    for version, document in zip(versions, documents, strict=True):
        routes = [(method, path) for method, path, *_ in structure.operations(document)]
        operations = {route: operations.get(route, version) for route in routes}
        listed = document.root / "components" / "schemas" / "Capabilities"
        keys = listed.get("properties", ()) if "x-uhp-classes" in document.root else ()
        capabilities = {key: capabilities.get(key, version) for key in keys}
    return ir.History(versions, operations, capabilities)


def _version(document: Document) -> str:
    node = document.root / "info" / "version"
    version: str = node.value.strip()
    if not (version and version.isascii() and version.isprintable()):
        raise node.error("the version is sent as a header; write it in plain ASCII")
    return version


def describe(document: Document, messages: Messages, past: ir.History) -> ir.Api:
    root = document.root
    if root.get("webhooks"):
        raise (root / "webhooks").unsupported("a webhook")
    errors = tuple(_error_codes(root / "x-uhp-errors"))
    builder = Operations(messages, past, {each.code: each.name for each in errors})
    operations = tuple(builder.build(*each) for each in structure.operations(document))
    default = root.get("x-uhp-default-version")
    classes = (root / "x-uhp-classes").members()
    return ir.Api(
        history=past,
        default_version=default if default in past.versions else past.versions[-1],
        classes={
            name: tuple(e.value for e in adds.elements()) for name, adds in classes
        },
        operations=operations,
        services=tuple(_services(root, operations)),
        errors=errors,
    )


def _services(root: Node, operations: Sequence[ir.Operation]) -> Iterator[ir.Service]:
    docs = {tag["name"]: tag.get("description", "") for tag in root.get("tags", ())}
    by_tag: dict[str, list[ir.Operation]] = {}
    for operation in operations:
        by_tag.setdefault(operation.tag, []).append(operation)
    # UnimplementedApi could be the interface of one tag and the base of another.
    classes = names.Scope(["Unimplemented"], suffix="Group")
    attributes = names.Scope(["l", "self", "field"])
    for tag, members in by_tag.items():
        yield ir.Service(
            name=classes.claim(names.class_name(tag)),
            attribute=attributes.claim(names.snake(tag, "tag")),
            doc=docs.get(tag, ""),
            operations=tuple(members),
        )


def _error_codes(table: Node) -> Iterator[ir.ErrorCode]:
    scope = names.Scope(FIXED_ERRORS, suffix="Code")
    for code, row in table.members():
        status, retry = row.get("status"), row.get("retry", "never")
        base = _ERROR_BASES.get(str(row.get("type")))
        if status == 200:
            continue  # Such a code is reported in a response, and never raised.
        if not (base and type(status) is int and retry in _RETRIES):
            raise row.error(
                f"an error needs a status, a type among {[*_ERROR_BASES]} "
                f"and, if any, a retry among {[*_RETRIES]}"
            )
        name = scope.claim(f"{names.class_name(code)}Error")
        yield ir.ErrorCode(code, name, base, status, retry, str(row.get("doc", "")))
