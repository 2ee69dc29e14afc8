"""Writes shapes as type hints, for the models and for the typed dicts."""

import builtins
from collections.abc import Callable, Iterator, Mapping, Sequence

from uhpkit_gen import ir
from uhpkit_gen.ir import shapes

# The output must not depend on the Python that generates it.
_BUILTINS = {*dir(builtins), "PythonFinalizationError", "WindowsError"}


class ShapeHints:
    """Writes the hints of one module, from its top to its bottom.

    `type_names` has the module's name for each type that a shape may refer to, and
    `scalars` its hint for each scalar JSON type. `spell` gives its name for a member of
    `typing`.
    """

    def __init__(
        self,
        type_names: Mapping[str, str],
        scalars: Mapping[str, str],
        spell: Callable[[str], str] = str,
    ) -> None:
        self._type_names = type_names
        self._scalars = scalars
        self._spell = spell
        self._declared: set[str] = set()
        self.quoted: list[str] = []
        """The hints so far that had to be put in quotes."""
        self.stand_ins: dict[str, str] = {}
        """The private names that the module must give some of its types, at its end."""

    def mark_declared(self, name: str) -> None:
        """Let the hints from here on use one of the module's names without quotes."""
        self._declared.add(name)

    def annotation(self, shape: ir.Shape) -> str:
        """A shape's hint, in quotes if it names a type that is declared further down."""
        hint = self._hint(shape)
        if all(self._type_names[name] in self._declared for name in references(shape)):
            return hint
        self.quoted.append(hint)
        return repr(hint)

    def _hint(self, shape: ir.Shape) -> str:
        name = shapes.referenced_name(shape)
        if name:
            return self._name(self._type_names[name])
        if "anyOf" in shape:
            return self._union_hint(shape["anyOf"])
        if "enum" in shape:
            return f"{self._spell('Literal')}[{', '.join(map(repr, shape['enum']))}]"
        match shape.get("type"):
            case None:
                return self._spell("Any")
            case [json_type, "null"]:
                return self._hint({**shape, "type": json_type}) + " | None"
            case "array":
                return f"list[{self._hint(shape['items'])}]"
            case "object":
                return f"dict[str, {self._hint(shape['additionalProperties'])}]"
            case json_type:
                return self._scalars[json_type]

    def _name(self, name: str) -> str:
        # Until a type such as `Warning` is declared, its name still means the built-in.
        if name in _BUILTINS and name[0].isupper() and name not in self._declared:
            return self.stand_ins.setdefault(name, f"_{name}")
        return name

    def _union_hint(self, members: Sequence[ir.Shape]) -> str:
        """A union as linters want it: with a single `Literal`, and `None` at its end."""
        values = {repr(v): v for each in members for v in each.get("enum", ())}
        literal = {"enum": list(values.values())}
        hints = (self._hint(literal if "enum" in each else each) for each in members)
        return " | ".join(sorted(dict.fromkeys(hints), key=lambda hint: hint == "None"))


def references(shape: ir.Shape) -> Iterator[str]:
    """The declared types that a shape refers to."""
    name = shapes.referenced_name(shape)
    if name and name != shapes.UNKNOWN_TAG:
        yield name
    inner = [shape[key] for key in ("items", "additionalProperties") if key in shape]
    for each in [*inner, *shape.get("anyOf", ())]:
        yield from references(each)
