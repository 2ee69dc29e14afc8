"""Reads the parameters, bodies and replies of operations."""

import re
from dataclasses import replace
from http import HTTPStatus

from uhpkit_gen import analysis, fields, ir, names, structure
from uhpkit_gen.checks import Checks
from uhpkit_gen.documents import Node
from uhpkit_gen.lowering import Lowering

_HINTS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_STYLES = {"path": "simple", "header": "simple", "query": "form"}
# OpenAPI says to ignore these as parameters; the last is every request's own.
_MANAGED_HEADERS = ("accept", "content-type", "authorization", "uhp-version")
_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_RESERVED = ("self", "call", "body", "models", "errors", "not_served", "l")


class Messages:
    def __init__(self, lowering: Lowering, checks: Checks) -> None:
        self._lowering = lowering
        self._checks = checks

    def request(
        self, item: Node, operation: Node, path: str, prefix: str
    ) -> tuple[tuple[ir.Parameter, ...], ir.Body | None]:
        order = structure.PLACEHOLDER.findall(path)
        listed = structure.parameters(item, operation)
        nodes = [listed.pop(("path", name)) for name in order] + [
            node
            for (location, name), node in listed.items()
            if not (location == "header" and name in _MANAGED_HEADERS)
        ]
        parameters = [self._parameter(node) for node in nodes]

        body = None
        request = (operation / "requestBody").followed()
        required = request.get("required", False)
        content = _content(request)
        if form := content.pop("multipart/form-data", None):
            if content:
                raise request.unsupported("a multipart body beside another kind")
            parameters += self._form(form, required)
        elif content:
            json, media_type, binary = self._media(content, f"{prefix}Request")
            body = ir.Body(json, media_type, bool(binary), required)

        scope = names.Scope(_RESERVED)
        named = (replace(p, argument=scope.claim(p.argument)) for p in parameters)
        return tuple(named), body

    def _parameter(self, node: Node) -> ir.Parameter:
        name, location = node.get("name"), node.get("in")
        if location not in _STYLES:
            raise node.unsupported(f"a {location} parameter")
        if "content" in node:
            raise node.unsupported("a parameter with 'content' and no 'schema'")
        if node.get("style", _STYLES[location]) != _STYLES[location]:
            raise (node / "style").unsupported(f"the style {node.get('style')!r}")
        if location == "header" and not _HEADER_NAME.fullmatch(name):
            raise (node / "name").error("this is not a valid header name; correct it")
        repeats = location == "query" and node.get("explode", True)
        parameter = self._value(
            name, location, node / "schema", node.get("required", False), repeats
        )
        return replace(parameter, slashes=bool(node.get("x-uhp-slashes")))

    def _value(
        self, name: str, location: str, schema: Node, required: bool, repeats: bool
    ) -> ir.Parameter:
        items = _items(schema)
        hint = _scalar_hint(items or schema)
        return ir.Parameter(
            name=name,
            location=location,
            argument=names.snake(name, "value"),
            hint=f"Sequence[{hint}]" if items else hint,
            rule=self._checks.define(
                f"{name} parameter", schema.document, schema.value
            ),
            required=required,
            default=fields.default_of(schema),
            many=("repeated" if repeats else "comma") if items else None,
        )

    def _form(self, media: Node, required: bool) -> list[ir.Parameter]:
        schema = (media / "schema").followed()
        for keyword, node in schema.members():
            is_plain = keyword in ("type", "properties", "required") or (
                keyword == "additionalProperties" and node.value is True
            )
            if keyword in structure.ASSERTIONS and not is_plain:
                raise node.unsupported(f"{keyword!r} on a multipart body")
        if not schema.get("properties"):
            raise media.unsupported("a multipart body with no properties")
        parameters = []
        for name, part in (schema / "properties").members():
            needed = required and name in schema.get("required", ())
            items = _items(part)
            if _is_file(items or part):
                _check_unconstrained(part, "items")
                _check_unconstrained(items or part)
                hint, many = (
                    ("Sequence[Upload]", "repeated") if items else ("Upload", None)
                )
                argument = names.snake(name, "file")
                parameters.append(
                    ir.Parameter(name, "file", argument, hint, None, needed, many=many)
                )
            else:
                parameters.append(self._value(name, "form", part, needed, True))
        return parameters

    def replies(self, operation: Node, prefix: str) -> tuple[ir.Reply, ...]:
        declared = dict(structure.entries(operation / "responses"))
        successes = {code: node for code, node in declared.items() if code[0] == "2"}
        if not successes and "default" in declared:
            successes = {"200": declared["default"]}
        if not successes:
            if declared:
                raise (operation / "responses").unsupported("an operation with no 2xx")
            return (ir.Reply(204),)
        replies: list[ir.Reply] = []
        for index, (code, node) in enumerate(sorted(successes.items())):
            status = int(code.replace("X", "0"))
            content = _content(node.followed())
            events = None
            stream = content.get("text/event-stream")
            if stream and not _is_opaque(stream / "schema"):
                if any(reply.events for reply in replies):
                    raise stream.unsupported("a second event stream")
                events = self._lowering.type_name(stream / "schema", f"{prefix}Event")
                del content["text/event-stream"]
            name = prefix + (_status_name(status) if index else "") + "Reply"
            json, _, binary = self._media(content, name)
            replies.append(ir.Reply(status, json, events, binary))
        return tuple(replies)

    def _media(
        self, content: dict[str, Node], name: str
    ) -> tuple[str | None, str, str | None]:
        """The JSON type and its media type, and the media type of raw bytes."""
        json: dict[str, Node] = {}
        binary = []
        for media_type, media in content.items():
            schema = media / "schema"
            if media_type == "application/json" or media_type.endswith("+json"):
                json[media_type] = (
                    schema if "schema" in media else replace(schema, value=True)
                )
            elif _is_opaque(schema):
                _check_unconstrained(schema)
                binary.append(media_type)
            elif media_type == "*/*":
                json["application/json"] = schema
            else:
                raise media.unsupported(f"a structured {media_type} body")
        raw = "*/*" if len(binary) > 1 else next(iter(binary), None)
        if not json:
            return None, "application/json", raw
        (media_type, schema), *others = json.items()
        for _, other in others:
            if other.value != schema.value:
                raise other.unsupported("a second JSON schema for one body")
        return self._lowering.type_name(schema, name), media_type, raw


def _status_name(status: int) -> str:
    return next((names.pascal(s.phrase) for s in HTTPStatus if s == status), "Other")


def _content(owner: Node) -> dict[str, Node]:
    members = (owner / "content").members()
    return {key.partition(";")[0].strip().lower(): media for key, media in members}


def _items(schema: Node) -> Node | None:
    """The schema of an array's items, if this is the schema of an array."""
    if analysis.kinds(schema) - {"null"} != {"array"}:
        return None
    for part in analysis.conjuncts(schema):
        if "items" in part:
            return part / "items"
    raise schema.unsupported("an array parameter with no 'items'")


def _scalar_hint(schema: Node) -> str:
    kinds = analysis.kinds(schema) - {"null"}
    if kinds == analysis.ALL_KINDS - {"null"} and not analysis.is_object(schema):
        return "str"
    if not kinds or kinds - _HINTS.keys():
        raise schema.unsupported("a parameter that is not a scalar or a list of them")
    values = analysis.closed_values(analysis.conjuncts(schema)) or ()
    present = dict.fromkeys(repr(value) for value in values if value is not None)
    if present and all(isinstance(value, str | int | None) for value in values):
        return f"Literal[{', '.join(present)}]"
    kinds -= {"integer"} if "number" in kinds else set()
    return " | ".join(hint for kind, hint in _HINTS.items() if kind in kinds)


def _is_file(schema: Node) -> bool:
    schema = schema.followed()
    if "contentEncoding" in schema:
        return False
    is_marked = schema.get("format") == "binary" or "contentMediaType" in schema
    return is_marked or not any(key in schema for key in structure.ASSERTIONS)


def _is_opaque(schema: Node) -> bool:
    return _is_file(schema) or analysis.kinds(schema) == {"string"}


def _check_unconstrained(schema: Node, *allowed: str) -> None:
    for part in analysis.conjuncts(schema):
        for keyword, node in part.members():
            if keyword in structure.ASSERTIONS - {"type", "$ref", "allOf", *allowed}:
                raise node.unsupported(f"{keyword!r} on raw bytes")
