"""Compares who may call an operation, by the credentials that a request must carry."""

from collections.abc import Iterator
from typing import NamedTuple

from uhpkit_gen.diff.changes import BREAKING, HARMLESS, Location, SpecChange
from uhpkit_gen.openapi.documents import Node
from uhpkit_gen.openapi.structure import OperationNode

_SCOPED_TYPES = ("oauth2", "openIdConnect")


class _Credential(NamedTuple):
    """One thing that a request carries."""

    form: tuple[str, ...]
    """How it is sent, such as the header that holds it."""
    scopes: frozenset[str] | None
    """What it must have been granted. None if its scheme does not say."""

    def satisfies(self, needed: "_Credential") -> bool:
        if self.scopes is None or needed.scopes is None:
            return self.form == needed.form
        return self.form == needed.form and needed.scopes <= self.scopes


def compare(
    old: OperationNode, new: OperationNode, where: Location
) -> Iterator[SpecChange]:
    """Report callers that are no longer let in, or else those that now are."""
    before, after = _alternatives(old), _alternatives(new)
    is_stricter, is_laxer = not _admits(after, before), not _admits(before, after)
    if where.is_reversed:  # The client checks what the API sends.
        if is_stricter or is_laxer:
            effect = BREAKING if is_laxer else HARMLESS
            yield where.change(effect, "it is sent with other credentials")
    elif is_stricter:
        yield where.change(BREAKING, "other or more credentials are needed")
    elif is_laxer or _forms(after) - _forms(before):
        yield where.change(HARMLESS, "more credentials are accepted")
    elif _written(old) != _written(new):
        yield where.editorial("the same credentials have other names or scopes")


def _admits(gate: list[list[_Credential]], callers: list[list[_Credential]]) -> bool:
    """Whether each caller holds all that one of the gate's alternatives needs."""

    def holds(held: list[_Credential], needed: list[_Credential]) -> bool:
        return all(any(h.satisfies(each) for h in held) for each in needed)

    return all(any(holds(held, needed) for needed in gate) for held in callers)


def _forms(alternatives: list[list[_Credential]]) -> set[tuple[str, ...]]:
    return {credential.form for each in alternatives for credential in each}


def _requirements(operation: OperationNode) -> list[Node]:
    node = operation.node
    owner = node if "security" in node else node.document.root
    return (owner / "security").elements()


def _written(operation: OperationNode) -> set[str]:
    """The names of the schemes and scopes that an operation mentions."""
    members = [each for r in _requirements(operation) for each in r.members()]
    scopes = {str(scope.value) for _, listed in members for scope in listed.elements()}
    return scopes | {name for name, _ in members}


def _alternatives(operation: OperationNode) -> list[list[_Credential]]:
    """Each set of credentials that lets a caller in."""
    schemes = operation.node.document.at(("components", "securitySchemes"))
    return [
        [_credential(schemes / name, scopes) for name, scopes in each.members()]
        for each in _requirements(operation)
    ] or [[]]


def _credential(scheme: Node, listed: Node) -> _Credential:
    scheme = scheme.resolved()
    kind = str(scheme.get("type"))
    scopes = frozenset(str(each.value) for each in listed.elements())
    if kind in _SCOPED_TYPES:
        return _Credential(("http", "bearer"), scopes)
    form: tuple[str, ...] = (kind,)
    if kind == "http":
        form = (kind, str(scheme.get("scheme")).lower())
    elif kind == "apiKey":
        location, name = str(scheme.get("in")), str(scheme.get("name"))
        form = (location, name.lower() if location == "header" else name)
    return _Credential(form, scopes or None)
