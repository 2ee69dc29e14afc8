"""Writes the type hints of models' fields and aliases, and orders their declarations."""

from collections.abc import Iterator, Mapping, Sequence

from uhpkit_gen import ir
from uhpkit_gen.ir import shapes
from uhpkit_gen.python.hints import SCALAR_HINTS

_STRICT_HINTS = SCALAR_HINTS | {"integer": "StrictInt", "number": "StrictFloat"}
_FIELD_ARGUMENTS = {
    "minimum": "ge",
    "exclusiveMinimum": "gt",
    "maximum": "le",
    "exclusiveMaximum": "lt",
    "maxItems": "max_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "minLength": "min_length",
    "pattern": "pattern",
}


class ModelHints:
    """Writes the hints of one module, from its top to its bottom.

    `targets` has, for each type, the name that a reference to it is written as.
    """

    def __init__(self, targets: Mapping[str, str]) -> None:
        self._targets = targets
        self._declared: set[str] = set()
        self.imported: set[str] = set()
        """The names that the hints so far need the module to import."""

    def mark_declared(self, name: str) -> None:
        """Let the hints from here on name a type without quotes."""
        self._declared.add(name)

    def annotation(self, shape: ir.Shape) -> str:
        """A shape's hint, in quotes if it names a type that is declared further down."""
        hint = self._hint(shape)
        names = (self._targets[name] for name in _references(shape))
        return hint if self._declared.issuperset(names) else repr(hint)

    def _hint(self, shape: ir.Shape) -> str:
        name = shapes.referenced_name(shape)
        if name:
            return self._targets.get(name) or self._import(name)
        if "anyOf" in shape:
            return self._union_hint(shape["anyOf"])
        if "enum" in shape:
            return f"{self._import('Literal')}[{', '.join(map(repr, shape['enum']))}]"
        match shape.get("type"):
            case None:
                return self._import("Any")
            case [json_type, "null"]:
                return self._hint({**shape, "type": json_type}) + " | None"
            case "array":
                return f"list[{self._hint(shape['items'])}]"
            case "object":
                return f"dict[str, {self._hint(shape['additionalProperties'])}]"
            case json_type:
                return self._import(_STRICT_HINTS[json_type])

    def _union_hint(self, members: Sequence[ir.Shape]) -> str:
        """A union as linters want it: with a single `Literal`, and `None` at its end."""
        values = {repr(v): v for each in members for v in each.get("enum", ())}
        literal = {"enum": list(values.values())}
        hints = (self._hint(literal if "enum" in each else each) for each in members)
        return " | ".join(sorted(dict.fromkeys(hints), key=lambda hint: hint == "None"))

    def _import(self, name: str) -> str:
        self.imported.add(name)
        return name


def field_limits(shape: ir.Shape) -> str | None:
    """The call of pydantic's `Field` that states a shape's limits, if it has any."""
    arguments = [
        f"{argument}={shape[keyword]!r}"
        for keyword, argument in _FIELD_ARGUMENTS.items()
        if keyword in shape
    ]
    return f"Field({', '.join(arguments)})" if arguments else None


def dependency_order(
    types: ir.TypeDefs, targets: Mapping[str, str]
) -> Iterator[ir.ModelDef | ir.AliasDef]:
    """Yield each type after those that it refers to, as far as cycles allow."""
    unvisited = {each.name: each for each in types.declarations}
    for first in types.declarations:
        if unvisited.pop(first.name, None) is None:
            continue
        # Depth first with a stack of our own, as a chain of references may be long.
        stack = [(first, _dependencies(first))]
        while stack:
            current, dependencies = stack[-1]
            for name in dependencies:
                if targets[name] in unvisited:
                    needed = unvisited.pop(targets[name])
                    stack.append((needed, _dependencies(needed)))
                    break
            else:
                stack.pop()
                yield current


def _dependencies(declaration: ir.ModelDef | ir.AliasDef) -> Iterator[str]:
    if isinstance(declaration, ir.AliasDef):
        yield from _references(declaration.shape)
    else:
        for field in declaration.fields:
            yield from _references(field.shape)


def _references(shape: ir.Shape) -> Iterator[str]:
    name = shapes.referenced_name(shape)
    if name and name != shapes.UNKNOWN_TAG:
        yield name
    inner = [shape[key] for key in ("items", "additionalProperties") if key in shape]
    for each in [*inner, *shape.get("anyOf", ())]:
        yield from _references(each)
