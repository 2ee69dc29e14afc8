"""Describes who may call an operation."""

from collections.abc import Mapping

from uhpkit_gen import ir
from uhpkit_gen.ir.parameters import check_token
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document, Node


class Security:
    """The security schemes that a document's operations use, and what each one needs."""

    def __init__(self, document: Document) -> None:
        self._root = document.root
        used = dict.fromkeys(
            name
            for operation in structure.operations(document)
            for alternative in self._alternatives(operation.node)
            for name, _ in alternative.members()
        )
        described = {name: _describe_scheme(self._scheme(name)) for name in used}
        self.schemes: Mapping[str, ir.SecuritySchemeDef] = {
            name: scheme for name, scheme in described.items() if scheme
        }
        self._has_only_tokens = all(_is_http_bearer(self._scheme(n)) for n in used)

    def traits(self, operation: Node) -> dict[str, object]:
        """Whether an operation is `public`, and its `security` unless that is the usual.

        In an API of plain bearer tokens, the usual is to send the token with every request.
        """
        alternatives = self._alternatives(operation)
        usable = [each for each in alternatives if not self._unusable(each)]
        for name, node in (u for each in alternatives for u in self._unusable(each)):
            if not self._scheme(name).value and not usable:
                raise node.error(f"define the security scheme {name!r}, or remove it")
            if not usable:
                raise node.unsupported(f"the kind of security that {name!r} is")
            node.warn(f"the alternative with the security scheme {name!r} is left out")
        for name in (name for each in usable for name in each.value):
            check_token(self._scheme(name) / "name", self.schemes[name].kind)
        security = tuple(
            {name: tuple(scopes) for name, scopes in each.value.items()}
            for each in usable
        ) or ({},)
        is_usual = self._has_only_tokens and len(self.schemes) < 2
        is_usual = is_usual and security in (({},), (dict.fromkeys(self.schemes, ()),))
        return {"public": {} in security, "security": None if is_usual else security}

    def _alternatives(self, operation: Node) -> list[Node]:
        owner = operation if "security" in operation else self._root
        return (owner / "security").elements()

    def _scheme(self, name: str) -> Node:
        return (self._root / "components" / "securitySchemes" / name).resolved()

    def _unusable(self, alternative: Node) -> list[tuple[str, Node]]:
        return [each for each in alternative.members() if each[0] not in self.schemes]


def _is_http_bearer(scheme: Node) -> bool:
    return (
        scheme.get("type") == "http" and str(scheme.get("scheme")).lower() == "bearer"
    )


def _describe_scheme(scheme: Node) -> ir.SecuritySchemeDef | None:
    """Describe a scheme, unless it needs more than a secret in the request."""
    if _is_http_bearer(scheme) or scheme.get("type") in ("oauth2", "openIdConnect"):
        return ir.SecuritySchemeDef("bearer")
    if scheme.get("type") == "apiKey":
        return ir.SecuritySchemeDef(scheme.get("in"), scheme.get("name"))
    if str(scheme.get("scheme")).lower() == "basic":
        return ir.SecuritySchemeDef("basic")
    return None
