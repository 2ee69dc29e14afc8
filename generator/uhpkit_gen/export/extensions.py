"""Says in standard OpenAPI what our extensions, and UHP's rules for every operation, mean.

Each function changes a valid document in place, keeps what the document already says, and
adds nothing that would change a generated package.
"""

from typing import Any

from uhpkit_gen.openapi import analysis, structure
from uhpkit_gen.openapi.documents import Document, Node

_VERSION_HEADER = "UHP-Version"
_EVENT_STREAM = "text/event-stream"
_REFUSED = "Refused"


def open_enums(document: Document) -> None:
    """Turn the values of each open enum into examples, so that no tool refuses others."""
    for schema in structure.schemas(document):
        known = analysis.listed_values(schema)
        if known and schema.get("x-uhp-open"):
            schema.value.pop("enum", None)
            schema.value.pop("const", None)
            schema.value["examples"] = known


def describe_operations(document: Document) -> None:
    """Give each operation of UHP, and of a vendor, its errors, headers and stream."""
    _add_components(document)
    for operation in structure.operations(document):
        _add_errors(operation.node)
        if ("header", _VERSION_HEADER.lower()) not in operation.parameters():
            parameters = operation.node.value.setdefault("parameters", [])
            parameters.append(_reference("parameters", "UHPVersion"))
        for _, response in structure.entries(operation.node / "responses"):
            _add_version_header(response.resolved())
            if _EVENT_STREAM in response / "content":
                _describe_stream(response, operation.node)


def _reference(kind: str, name: str) -> dict[str, str]:
    return {"$ref": f"#/components/{kind}/{name}"}


def _add_components(document: Document) -> None:
    components = document.data.setdefault("components", {})
    version = document.data["info"]["version"]
    parameter = {
        "name": _VERSION_HEADER,
        "in": "header",
        "description": "The protocol version to speak. Without it, the server chooses.",
        "schema": {"type": "string", "examples": [version]},
    }
    header = {"required": True, "schema": {"type": "string", "examples": [version]}}
    components.setdefault("parameters", {}).setdefault("UHPVersion", parameter)
    components.setdefault("headers", {}).setdefault("UHPVersion", header)
    refused = (document.root / "components" / "responses" / _REFUSED).resolved()
    envelope = refused / "content" / "application/json"
    if envelope.value and "example" not in envelope:
        examples = envelope.value.setdefault("examples", {})
        for code, row in (document.root / "x-uhp-errors").members():
            if row.get("status") != 200:  # Those are reported in a response.
                examples.setdefault(code, _error_example(code, row))


def _error_example(code: str, row: Node) -> dict[str, Any]:
    error = {
        "type": row.get("type"),
        "code": code,
        "message": str(row.get("doc", code)),
    }
    return {"summary": f"{row.get('status')} {code}", "value": {"error": error}}


def _add_errors(operation: Node) -> None:
    if _REFUSED not in operation.document.root / "components" / "responses":
        return
    responses = operation.value.setdefault("responses", {})
    if not any(structure.entries(operation / "responses")):
        responses["204"] = {"description": "No content."}
    if "default" not in responses:
        for statuses in ("4XX", "5XX"):
            responses.setdefault(statuses, _reference("responses", _REFUSED))


def _add_version_header(response: Node) -> None:
    headers = response.value.setdefault("headers", {})
    if _VERSION_HEADER.lower() not in map(str.lower, headers):
        headers[_VERSION_HEADER] = _reference("headers", "UHPVersion")


def _describe_stream(response: Node, operation: Node) -> None:
    """OpenAPI has only prose for when a reply is a stream, and for its events' ids."""
    flag, event_id = operation.get("x-uhp-stream-flag"), operation.get("x-uhp-event-id")
    condition = f"When `{flag}` is true, the" if flag else "The"
    text = f"{condition} reply is server-sent events, each with JSON as its data."
    if event_id:
        text += f" An event's id is its `{event_id}`."
    described = response.get("description", "")
    if text not in described:
        response.value["description"] = f"{described}\n\n{text}".lstrip()
