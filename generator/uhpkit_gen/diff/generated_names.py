"""Finds the Python names that the parts of a document get when it is generated."""

from collections.abc import Sequence
from contextlib import suppress

from uhpkit_gen import ir
from uhpkit_gen.bundle import Bundle, is_uhp
from uhpkit_gen.diff.changes import Side
from uhpkit_gen.errors import SpecError
from uhpkit_gen.ir.api import describe_api
from uhpkit_gen.ir.identifiers import snake_case
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.ir.operation_names import operation_id
from uhpkit_gen.openapi import validation
from uhpkit_gen.openapi.documents import Document, Node, NodePath
from uhpkit_gen.openapi.structure import OperationNode
from uhpkit_gen.python import names
from uhpkit_gen.python.api import build_api
from uhpkit_gen.python.constraints import RuleCompiler
from uhpkit_gen.python.operations import PythonOperation


class GeneratedNames:
    """The names that a published document gets with its overlays.

    A document that cannot be generated can still be compared: it gets the usual names
    for its operations, and none for its types.
    """

    def __init__(self, bundle: Bundle | None, published: Document) -> None:
        self._document = published.copy()
        self._types: dict[NodePath, ir.ModelDef | ir.AliasDef] = {}
        self._operations: dict[tuple[str, str], PythonOperation] = {}
        self._attributes: dict[str, dict[str, str]] = {}
        with suppress(SpecError, RecursionError):
            self._find_names(bundle, self._document)

    def _find_names(self, bundle: Bundle | None, document: Document) -> None:
        if bundle and is_uhp(document):
            bundle.apply_overlays(document)
            validation.validate_schemas(document)
        lowering = TypeLowering(document, (), names.RESERVED_FOR_TYPES)
        if document.is_openapi:
            api = build_api(describe_api(document, (), lowering), RuleCompiler())
            for each in api.operations:
                self._operations[each.definition.method, each.definition.path] = each
        for model in lowering.finish().models:
            self._attributes[model.name] = names.field_attributes(model)
        self._types = lowering.types_by_path()

    def _type_of(self, parts: Sequence[Node]) -> ir.ModelDef | ir.AliasDef | None:
        return next(filter(None, (self._types.get(part.path) for part in parts)), None)

    def of_schema(self, parts: Sequence[Node]) -> str | None:
        """The name of the first of the schemas that has one, such as `models.Response`."""
        found = self._type_of(parts)
        if isinstance(found, ir.AliasDef) and found.root_model:
            return f"models.{found.root_model}"
        return f"models.{found.name}" if found else None

    def of_field(self, parts: Sequence[Node], key: str) -> str | None:
        """The name of an object's field, such as `models.Response.id`."""
        model = self._type_of(parts)
        if not isinstance(model, ir.ModelDef):
            return None
        attribute = self._attributes[model.name].get(key) or snake_case(key)
        return f"models.{model.name}.{attribute}"

    def of_operation(self, operation: OperationNode) -> str:
        """The name of an operation's method, such as `Client.get_response`."""
        found = self._operations.get((operation.method, operation.path))
        name = found.name if found else snake_case(operation_id(operation), "operation")
        return f"Client.{name}"

    def of_parameter(self, operation: OperationNode, name: str) -> str:
        """The name of a parameter's argument, such as `Client.list_sessions(limit=)`."""
        found = self._operations.get((operation.method, operation.path))
        parameters = found.parameters if found else ()
        arguments = {each.definition.name: each.argument for each in parameters}
        argument = arguments.get(name) or snake_case(name, "value")
        return f"{self.of_operation(operation)}({argument}=)"

    def declared_side(self, schema: Node) -> Side | None:
        """The side that `x-uhp-side` gives to a schema that no operation refers to."""
        side = self._document.at(schema.path).get("x-uhp-side", "")
        return Side.__members__.get(side.upper())
