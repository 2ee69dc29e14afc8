"""Describes who may call an operation."""

from uhpkit_gen.openapi.documents import Node


def is_public(operation: Node) -> bool:
    """Whether an operation needs no token. Any other kind of credential is refused."""
    root = operation.document.root
    security = operation / "security" if "security" in operation else root / "security"
    alternatives = security.elements()
    if not alternatives or any(not each.value for each in alternatives):
        return True
    for alternative in alternatives:
        for name, scopes in alternative.members():
            scheme = (root / "components" / "securitySchemes" / name).resolved()
            if scopes.value or str(scheme.get("scheme")).lower() != "bearer":
                raise scopes.unsupported("security other than a plain bearer token")
    return False
