"""Describes a whole API: its operations, its error codes and its versions."""

from collections.abc import Iterator, Sequence

from uhpkit_gen import ir
from uhpkit_gen.errors import SpecError, SpecErrors
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.ir.operation_names import name_operations
from uhpkit_gen.ir.operations import describe_operation
from uhpkit_gen.ir.security import Security
from uhpkit_gen.ir.webhooks import declare_webhook
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document, Node

_ERROR_TYPES = [
    "invalid_request_error",
    "authentication_error",
    "permission_error",
    "rate_limit_error",
    "server_error",
]
_RETRY_POLICIES = ["never", "backoff", "after", "idle"]
# The bundled overlays give these to every version of UHP.
_VERSION_EXTENSIONS = ("x-uhp-default-version", "x-uhp-classes")


def describe_api(
    document: Document, older: Sequence[Document], lowering: TypeLowering
) -> ir.ApiDef:
    """Describe an OpenAPI document, and declare its inline schemas with `lowering`."""
    root = document.root
    history = version_history([*older, document])
    names = name_operations(structure.operations(document))
    errors = tuple(_describe_errors(root / "x-uhp-errors"))
    security = Security(document)
    operations, blockers = [], []
    for each in structure.operations(document):
        first_version = history.operations[each.method, each.path]
        since = None if first_version == history.versions[0] else first_version
        try:
            operations.append(
                describe_operation(each, names[str(each)], lowering, security, since)
            )
            for key in ("x-uhp-refusal", "x-uhp-invalid-body"):
                _check_refusal(each.node / key, errors)
        except SpecError as error:
            for blocker in error.errors:
                blocker.operation = each.node.path
                blockers.append(blocker)
    for webhook in structure.webhooks(document):
        try:
            declare_webhook(webhook, lowering)
        except SpecError as error:
            blockers += error.errors
    if blockers:
        raise SpecErrors(blockers)
    default = root.get("x-uhp-default-version")
    classes = root.get("x-uhp-classes", {})
    tags = root.get("tags", ())
    return ir.ApiDef(
        history=history,
        default_version=(
            default if default in history.versions else history.versions[-1]
        ),
        negotiates_version=_negotiates_version(document),
        conformance_classes={name: tuple(added) for name, added in classes.items()},
        operations=tuple(operations),
        tag_docs={tag["name"]: tag.get("description", "") for tag in tags},
        errors=errors,
        security_schemes=security.schemes,
        one_way_types=lowering.one_way_types(),
    )


def _check_refusal(refusal: Node, errors: Sequence[ir.ErrorDef]) -> None:
    if refusal.value and refusal.value not in (error.code for error in errors):
        raise refusal.error("name a code that x-uhp-errors has")


def version_history(documents: Sequence[Document]) -> ir.VersionHistory:
    """Find when each operation and capability of the last document first appeared.

    What a user's overlay adds is not the protocol's, and holds under every version.
    """
    operations: dict[tuple[str, str], str] = {}
    capabilities: dict[str, str] = {}
    versions = tuple(_version(document) for document in documents)

    def since(node: Node, version: str) -> str:
        return versions[0] if node.is_from_user_overlay() else version

    for version, document in zip(versions, documents, strict=True):
        routes = {(o.method, o.path): o.node for o in structure.operations(document)}
        operations = {
            route: since(node, operations.get(route, version))
            for route, node in routes.items()
        }
        listed = document.at(("components", "schemas", "Capabilities", "properties"))
        flags = listed.members() if "x-uhp-classes" in document.root else ()
        capabilities = {
            key: since(node, capabilities.get(key, version)) for key, node in flags
        }
    return ir.VersionHistory(versions, operations, capabilities)


def _negotiates_version(document: Document) -> bool:
    """Whether requests name a version, as UHP's do. Any other API's is only a label."""
    if any(key in document.root for key in _VERSION_EXTENSIONS):
        return True
    operations = structure.operations(document)
    return any(("header", "uhp-version") in each.parameters() for each in operations)


def _version(document: Document) -> str:
    node = document.root / "info" / "version"
    version: str = node.value.strip()
    is_plain = version and version.isascii() and version.isprintable()
    if not is_plain and _negotiates_version(document):
        raise node.error("the version is sent as a header; write it in plain ASCII")
    return version


def _describe_errors(table: Node) -> Iterator[ir.ErrorDef]:
    for code, row in table.members():
        error = ir.ErrorDef(
            code=code,
            type=row.get("type"),
            status=row.get("status"),
            retry=row.get("retry", "never"),
            doc=str(row.get("doc", "")),
        )
        if error.status == 200:
            continue  # Such a code is reported in a response, and never raised.
        is_known = error.type in _ERROR_TYPES and error.retry in _RETRY_POLICIES
        if not is_known or type(error.status) is not int:
            raise row.error(
                f"an error needs a status, a type among {_ERROR_TYPES} "
                f"and, if any, a retry among {_RETRY_POLICIES}"
            )
        yield error
