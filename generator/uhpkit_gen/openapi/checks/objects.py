"""Checks OpenAPI's own objects, and tells the flaws that matter from those that do not."""

import json
from collections.abc import Iterator
from difflib import get_close_matches

from uhpkit_gen.errors import NodePath, SpecError
from uhpkit_gen.openapi import keywords, structure
from uhpkit_gen.openapi.checks.repairs import Repairs
from uhpkit_gen.openapi.checks.syntax import Flaw, find_flaws
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.structure import NodeKind

_WITHOUT_EFFECT = keywords.PROSE.union(
    ("contact", "license", "termsOfService", "links", "deprecated"),
    ("allowEmptyValue", "bearerFormat"),
)
# They say how to get a token, which a client is given.
_ABOUT_TOKENS = ("flows", "openIdConnectUrl", "oauth2MetadataUrl")
_PROSE_KINDS = ("info", "tag", "example", "link")
# In the wrong object, these still say something that would be lost.
_WIRE_KEYS = keywords.ASSERTIONS.union(
    ("schema", "content", "parameters", "requestBody", "responses", "security"),
    ("query", "additionalOperations", "encoding", "prefixEncoding", "itemEncoding"),
)


def find_errors(document: Document) -> list[SpecError]:
    """Check all of an OpenAPI document but its schemas, references and routes."""
    repairs = Repairs(document)
    _merge_repeated_tags(document.root / "tags")
    while True:
        flaws = list(find_flaws(document))
        walk = structure.walk(document, with_prose=True) if flaws else ()
        kinds = {node.path: kind for kind, node in walk}
        errors = {
            flaw.node.path: _error(flaw)
            for flaw in flaws
            if not _excuse(flaw, kinds, repairs)
        }
        if not repairs.apply():  # A repair may uncover other flaws.
            return list(errors.values())


def _merge_repeated_tags(tags: Node) -> None:
    first: dict[str, Node] = {}
    repeated = []
    for index, tag in enumerate(tags.elements()):
        name = tag.get("name")
        if isinstance(name, str) and first.setdefault(name, tag) is not tag:
            tag.warn(f"the tag {name!r} is repeated; merge the two")
            first[name].value |= tag.value | first[name].value
            repeated.append(index)
    for index in reversed(repeated):
        del tags.value[index]


def _error(flaw: Flaw) -> SpecError:
    meant = _meant_key(flaw)
    advice = f"write {meant!r}" if meant else "correct it"
    return flaw.node.error(f"{flaw.message}; {advice}")


def _meant_key(flaw: Flaw) -> str | None:
    """The key that an unknown one is probably a misspelling of."""
    if not flaw.allowed_keys or flaw.node.path[-1] in flaw.allowed_keys:
        return None
    spellings = {key.lower(): key for key in sorted(flaw.allowed_keys)}
    near = get_close_matches(str(flaw.node.path[-1]).lower(), spellings, 1, 0.8)
    return spellings[near[0]] if near else None


def _excuse(flaw: Flaw, kinds: dict[NodePath, NodeKind], repairs: Repairs) -> bool:
    """Repair a flaw that cannot change the output, or else return False."""
    node, message = flaw.node, flaw.message
    part = next(each for each in _outwards(node) if each.path in kinds)
    kind, within = kinds[part.path], node.path[len(part.path) :]
    key = within[0] if within else None
    meant = _meant_value(kind, part, node)
    if meant is not None:
        repairs.replace(node, f"{message}, so it is read as {json.dumps(meant)}", meant)
    elif _is_unread(flaw, kind, within):
        repairs.keep(node, message)
    elif flaw.allowed_keys is not None:
        is_prose = kind in _PROSE_KINDS or (
            len(within) > 1 and key not in ("paths", "responses")
        )
        if not is_prose and (len(within) > 1 or _says_something(flaw, part)):
            return False
        repairs.remove(node, message)
    elif kind == "tag" and key in (None, "name"):
        repairs.remove(node, message, part)
    elif kind == "document" and key == "servers":
        is_prose = within[-1] == "description"
        repairs.remove(
            node, message, node if is_prose else part.document.at(within[:2])
        )
    elif key is not None and _is_dispensable(kind, part / key):
        repairs.remove(node, message, part / key)
    else:
        return False
    return True


def _outwards(node: Node) -> Iterator[Node]:
    """A node and those that hold it, the innermost first."""
    return (node.document.at(node.path[:n]) for n in range(len(node.path), -1, -1))


def _meant_value(kind: NodeKind, part: Node, node: Node) -> object:
    """The one value that a flawed or missing one can stand for, if there is one."""
    within = node.path[len(part.path) :]
    is_number = type(node.value) in (int, float)
    match kind, within:
        case "document", ("openapi",) if str(node.value) in ("3.1", "3.2"):
            return f"{node.value}.0"
        case "info", ("title" | "version",) if is_number:
            return str(node.value)
        case "info", ("title",):
            return "API"
        case "response", ("description",):
            return ""
        case "parameter", ("required",) if part.get("in") == "path":
            return True
        case _, ("servers", _, "variables", _, "default", *_) if is_number:
            return str(node.value)
        case _, ("servers", _, "variables", _, "enum", int()) if is_number:
            return str(node.value)
    return None


def _is_unread(flaw: Flaw, kind: NodeKind, within: NodePath) -> bool:
    """Whether a flaw must stay, as references may lead to it, and does no harm there."""
    node = flaw.node
    if kind == "scheme" and within and within[0] in _ABOUT_TOKENS:
        return True
    if flaw.is_about_name:
        return len(node.path) == 3 and node.path[0] == "components"
    is_section = kind in ("document", "components") and len(within) == 1
    is_unknown = flaw.allowed_keys is not None and not _meant_key(flaw)
    return is_section and is_unknown and isinstance(node.value, dict)


def _says_something(flaw: Flaw, part: Node) -> bool:
    """Whether a key that OpenAPI lacks was probably meant to describe the wire."""
    key, value = str(flaw.node.path[-1]), flaw.node.value
    if value is None or key in (flaw.allowed_keys or ()):
        return False
    if key == "type" and part.get("schema") is not None:
        return False  # Left over from Swagger 2.
    meant = _meant_key(flaw)
    is_misspelt = meant is not None and meant not in _WITHOUT_EFFECT
    is_route = "responses" in flaw.node or key.startswith("/")
    return is_misspelt or is_route or key in _WIRE_KEYS


def _is_dispensable(kind: NodeKind, member: Node) -> bool:
    """Whether an object means the same without one of its members."""
    key = str(member.path[-1])
    if key in _WITHOUT_EFFECT or kind == "tag" or (kind, key) == ("document", "tags"):
        return True
    if kind == "operation" and key == "responses" and isinstance(member.value, dict):
        return not any(structure.entries(member))
    is_blank = member.value is None and key in member.document.at(member.path[:-1])
    return is_blank and key not in ("$ref", "security")
