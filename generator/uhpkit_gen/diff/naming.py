"""The Python names that a document's places get, with its overlays."""

import copy
from collections.abc import Sequence
from contextlib import suppress

from uhpkit_gen import api, ir, names, validation
from uhpkit_gen.bundle import Bundle, is_uhp
from uhpkit_gen.checks import Checks
from uhpkit_gen.diff.changes import Side
from uhpkit_gen.documents import Document, Node, Steps, pointer
from uhpkit_gen.lowering import Lowering
from uhpkit_gen.messages import Messages
from uhpkit_gen.problems import SpecError


class Names:
    def __init__(self, bundle: Bundle, raw: Document) -> None:
        self._document = Document(raw.name, copy.deepcopy(raw.data), raw.find_line)
        self._types: dict[Steps, ir.Model | ir.Alias] = {}
        self._operations: dict[tuple[str, str], ir.Operation] = {}
        # A document that cannot be generated can still be compared.
        with suppress(SpecError, RecursionError):
            self._lower(bundle, self._document)

    def _lower(self, bundle: Bundle, document: Document) -> None:
        if is_uhp(document):
            bundle.complete(document)
            validation.validate_schemas(document)
        lowering = Lowering(document, checks := Checks())
        if document.is_openapi:
            messages, history = Messages(lowering, checks), api.history([document])
            found = api.describe(document, messages, history).operations
            self._operations = {(each.method, each.path): each for each in found}
        lowering.finish()
        self._types = lowering.declared_at()

    def _declared(self, parts: Sequence[Node]) -> ir.Model | ir.Alias | None:
        return next(filter(None, (self._types.get(p.path) for p in parts)), None)

    def of_schema(self, parts: Sequence[Node]) -> str | None:
        if not (found := self._declared(parts)):
            return None
        return f"models.{getattr(found, 'root', None) or found.name}"

    def of_field(self, parts: Sequence[Node], key: str) -> str | None:
        if not isinstance(model := self._declared(parts), ir.Model):
            return None
        known = (each.attribute for each in model.fields if each.key == key)
        return f"models.{model.name}.{next(known, names.snake(key))}"

    def of_operation(
        self, method: str, path: str, node: Node, parameter: str | None = None
    ) -> str:
        found = self._operations.get((method, path))
        usual = names.snake(node.get("operationId") or f"{method} {path}", "operation")
        name = f"Client.{found.name if found else usual}"
        if parameter is None:
            return name
        known = {each.name: each.argument for each in found.parameters} if found else {}
        return f"{name}({known.get(parameter) or names.snake(parameter, 'value')}=)"

    def side(self, schema: Node) -> Side | None:
        """What an overlay says of a schema that no operation refers to."""
        with suppress(LookupError):
            completed = self._document.resolve(pointer(schema.path))
            return Side[completed.get("x-uhp-side", "").upper()]
        return None
