"""Describes what an operation replies, for each status and media type."""

import re
from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus

from uhpkit_gen import ir
from uhpkit_gen.ir import content, streams
from uhpkit_gen.ir.identifiers import class_name, pascal_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import analysis, keywords, structure
from uhpkit_gen.openapi.documents import Node

# Python renames these as RFCs do, and a model's name must not depend on its version.
_STATUS_NAMES = {str(each.value): pascal_case(each.phrase) for each in HTTPStatus} | {
    "413": "ContentTooLarge",
    "414": "URITooLong",
    "416": "RangeNotSatisfiable",
    "422": "UnprocessableContent",
    "2XX": "OK",
    "4XX": "Client",
    "5XX": "Server",
    "default": "",
}
_REDIRECTS = ("301", "302", "303", "307", "308", "3XX")
_MEDIA_TYPE = re.compile(r"[\w!#$&^.+*-]+/[\w!#$&^.+*-]+(;[ -~]*)?", re.ASCII)
_JSON = "application/json"


def describe_replies(
    operation: structure.OperationNode, type_prefix: str, lowering: TypeLowering
) -> tuple[ir.ReplyDef, ...]:
    """Describe the replies of an operation that are no errors."""
    responses = operation.node / "responses"
    declared = dict(structure.entries(responses))
    successes = _successes(declared)
    redirects = [code for code in _REDIRECTS if code in declared]
    if not (successes or redirects):
        if any(code.startswith("1") for code in declared):
            raise responses.unsupported("an operation with no 2xx and no redirect")
        if declared:
            responses.warn("this declares no success, so the operation returns nothing")
        return (ir.ReplyDef(204, "empty"),)
    describer = _ReplyDescriber(operation.method, type_prefix, lowering)
    replies = [
        reply
        for code in successes
        for reply in describer.describe(code, declared[code], code == successes[0])
    ]
    is_redirect_result = not any(code.startswith("2") for code in declared)
    replies += [
        ir.ReplyDef(_status(code), "redirect", is_result=is_redirect_result)
        for code in redirects
    ]
    return _with_bytes_as_results(replies)


def describe_errors(
    operation: structure.OperationNode, type_prefix: str, lowering: TypeLowering
) -> tuple[ir.ReplyDef, ...]:
    """Describe the JSON bodies of an operation's errors, other than UHP's envelope."""
    declared = dict(structure.entries(operation.node / "responses"))
    errors = []
    for code in sorted(declared.keys() - _successes(declared)):
        if code[0] not in "45d":
            continue
        response = declared[code].resolved()
        is_shared = response.path[:2] == ("components", "responses")
        stem = type_prefix + status_name(code)
        stem = class_name(str(response.path[-1])) if is_shared else stem
        types = _JsonTypes(lowering, stem.removesuffix("Error"), "Error")
        for media_type, media in media_types(response):
            if _is_json(media_type, media) and not _is_envelope(media / "schema"):
                errors.append(types.describe(code, media_type, media))
    return tuple(errors)


def media_types(owner: Node) -> Iterator[tuple[str, Node]]:
    """The `content` of a response, with each media type as a header can carry it."""
    for key, media in (owner / "content").members():
        name, *parameters = (part.strip() for part in key.split(";"))
        kept = [p for p in parameters if p and not p.lower().startswith("charset=")]
        media_type = "; ".join([name.lower(), *kept])
        if not _MEDIA_TYPE.fullmatch(media_type):
            if key:  # Litestar leaves it empty for a file.
                media.warn(f"{key!r} is no media type, so it is read as */*")
            media_type = "*/*"
        yield media_type, media.resolved()


def status_name(code: str) -> str:
    """What stands for a response's key in the name of a model."""
    return _STATUS_NAMES.get(code, "Other" if code.startswith("2") else code)


def _successes(declared: dict[str, Node]) -> list[str]:
    """The keys of the successful responses. With no 2xx, `default` is one."""
    codes = sorted(code for code in declared if code.startswith("2"))
    return codes or [code for code in declared if code == "default"]


def _status(code: str) -> int | str:
    return int(code) if code.isdecimal() else code


class _JsonTypes:
    """Declares the JSON types of one response. The first has the plain name."""

    def __init__(self, lowering: TypeLowering, stem: str, suffix: str) -> None:
        self._lowering = lowering
        self._stem = stem
        self._suffix = suffix
        self._declared: list[tuple[object, str]] = []

    def describe(self, code: str, media_type: str, media: Node) -> ir.ReplyDef:
        """Describe the JSON that is sent as one media type."""
        schema = media / "schema"
        if "schema" not in media:
            schema = replace(schema, value=True)
        name = next((n for value, n in self._declared if value == schema.value), None)
        if name is None:
            infix = _subtype_name(media_type) if self._declared else ""
            wanted = f"{self._stem}{infix}{self._suffix}"
            name = self._lowering.declare_type(schema, wanted)
            self._declared.append((schema.value, name))
        concrete = _JSON if "*" in media_type else media_type
        return ir.ReplyDef(_status(code), "json", concrete, name)


class _ReplyDescriber:
    """Describes the successful responses of one operation, in order of status."""

    def __init__(self, method: str, type_prefix: str, lowering: TypeLowering) -> None:
        self._method = method
        self._type_prefix = type_prefix
        self._lowering = lowering
        self._has_stream = False

    def describe(self, code: str, response: Node, is_first: bool) -> list[ir.ReplyDef]:
        """Describe each form of one response."""
        status = _status(code)
        declared = list(media_types(response.resolved()))
        may_be_file = code == "200" and self._method in ("GET", "POST")
        if not declared:
            replies = [ir.ReplyDef(status, "empty")]
            if may_be_file:
                # It may have a body all the same: FastAPI declares a file in this way.
                replies.append(ir.ReplyDef(status, "bytes", "*/*"))
            return replies
        stem = self._type_prefix + ("" if is_first else status_name(code))
        types = _JsonTypes(self._lowering, stem, "Reply")
        typed, values = [], []
        raw: list[ir.ReplyDef] = []
        for media_type, media in declared:
            if streams.is_typed(media_type, media):
                typed.append(self._stream(status, stem, media_type, media))
            elif _is_json(media_type, media):
                values.append((media_type, media))
            else:
                raw += self._bytes(status, media_type, media)
        replies = [types.describe(code, *each) for each in values]
        if values and code in ("204", "205"):
            replies = [ir.ReplyDef(status, "empty")]  # HTTP allows these no body.
        elif values and self._method == "HEAD":
            replies.append(ir.ReplyDef(status, "empty"))
        elif may_be_file and _is_any_json(declared):
            # FastAPI declares this for a route that returns a `Response` of any kind.
            raw.append(ir.ReplyDef(status, "bytes", "*/*", is_undeclared=True))
        return list(dict.fromkeys(replies + typed + raw))

    def _stream(
        self, status: int | str, stem: str, media_type: str, media: Node
    ) -> ir.ReplyDef:
        name = (
            stem + _subtype_name(media_type) if self._has_stream else self._type_prefix
        )
        self._has_stream = True
        return streams.describe(status, media_type, media, name, self._lowering)

    def _bytes(
        self, status: int | str, media_type: str, media: Node
    ) -> Iterator[ir.ReplyDef]:
        has_items = any(key in media for key in keywords.FOR_SEQUENCES)
        if has_items or not _says_only_bytes(media / "schema"):
            media.warn(
                f"the schema of this {media_type} reply is left out: "
                "it is passed on as bytes, which nothing checks"
            )
        yield ir.ReplyDef(status, "bytes", media_type)
        if streams.is_stream(media_type):
            yield streams.describe_untyped(status, media_type, media, self._lowering)


def _with_bytes_as_results(replies: list[ir.ReplyDef]) -> tuple[ir.ReplyDef, ...]:
    """Let a plain call return the bytes of a status that has nothing else.

    The server chooses the status, so the caller cannot know which method to call.
    """
    if not any(each.is_value for each in replies):
        return tuple(replies)
    has_more = {each.status for each in replies if each.form != "bytes"}
    return tuple(
        each if each.status in has_more else replace(each, is_result=True)
        for each in replies
    )


def _subtype_name(media_type: str) -> str:
    return pascal_case(media_type.partition("/")[2])


def _is_json(media_type: str, media: Node) -> bool:
    name = media_type.partition(";")[0]
    if name == _JSON or name.endswith("+json"):
        if "itemSchema" in media:
            (media / "itemSchema").warn(f"{name} has no items, so this is left out")
        return True
    may_be_json = name in ("*/*", "application/*", "text/json")
    return may_be_json and not content.is_raw(media / "schema")


def _is_any_json(declared: list[tuple[str, Node]]) -> bool:
    """Whether all that a response declares is JSON with the empty schema."""
    schemas = [(media_type, media.get("schema")) for media_type, media in declared]
    return schemas == [(_JSON, {})]


def _says_only_bytes(schema: Node) -> bool:
    constraints = keywords.ASSERTIONS - {"type", "$ref", "allOf"}
    keys = {key for part in analysis.all_of(schema) for key, _ in part.members()}
    return content.is_raw(schema) and not keys & constraints


def _is_envelope(schema: Node) -> bool:
    """Whether a schema is UHP's error envelope, which the classes in `errors` stand for."""
    is_named = schema.resolved().path == ("components", "schemas", "ErrorEnvelope")
    return is_named and "x-uhp-errors" in schema.document.root
