"""Describes each model as a `TypedDict`, for code that handles messages as plain data."""

import keyword
from collections.abc import Iterator
from dataclasses import dataclass

from uhpkit_gen import ir
from uhpkit_gen.ir import shapes
from uhpkit_gen.python.hints import SCALAR_HINTS
from uhpkit_gen.python.shape_hints import ShapeHints

_IMPORTS = {
    "typing": ("Any", "Literal", "NotRequired"),
    # pydantic can validate only this TypedDict under Python 3.11.
    "typing_extensions": ("TypeAliasType", "TypedDict"),
}


@dataclass(frozen=True)
class TypedDictClass:
    """A `TypedDict` to declare, with the annotation of each key."""

    name: str
    doc: str
    annotations: dict[str, str]

    @property
    def fits_class_syntax(self) -> bool:
        """Whether a class body would keep every key as it is spelled."""
        return all(
            key.isascii()
            and key.isidentifier()
            and not keyword.iskeyword(key)
            and not key.startswith("__")
            for key in self.annotations
        )


@dataclass(frozen=True)
class AliasStatement:
    """An alias to declare, such as that of a union."""

    name: str
    doc: str
    annotation: str


class TypedDictModule:
    """The contents of a package's `typed_dicts.py`."""

    def __init__(self, types: ir.TypeDefs) -> None:
        self._names = {
            each.name: _public_name(each, types) for each in types.declarations
        }
        self._taken = set(self._names.values())
        self._unknown_members = {
            each.name for each in types.models if _is_unknown(each)
        }
        type_names = self._names | {shapes.UNKNOWN_TAG: "str"}
        self._hints = ShapeHints(type_names, SCALAR_HINTS, self.spell)
        self._imported: set[str] = set()
        self.classes = [self._class(each) for each in types.models]
        self.aliases = [self._alias(each) for each in types.aliases]
        self.stand_ins = self._hints.stand_ins

    def spell(self, imported: str) -> str:
        """The module's name for an import, which gives way to a schema of that name."""
        self._imported.add(imported)
        return f"_{imported}" if imported in self._taken else imported

    def imports(self) -> Iterator[str]:
        """The import statements for the names that were spelled."""
        for module, candidates in _IMPORTS.items():
            used = [name for name in candidates if name in self._imported]
            plain = [name for name in used if self.spell(name) == name]
            # As isort has it: an import under another name is a statement of its own.
            members = [f"{n} as {self.spell(n)}" for n in used if n not in plain]
            if plain:
                members.append(", ".join(plain))
            if members:
                yield "\n".join(
                    f"from {module} import {each}" for each in sorted(members)
                )

    def _class(self, model: ir.ModelDef) -> TypedDictClass:
        annotations = {}
        for field in model.fields:
            annotation = self._annotation(field.shape)
            if not field.required:
                annotation = f"{self.spell('NotRequired')}[{annotation}]"
            annotations[field.key] = annotation
        self.spell("TypedDict")
        self._hints.mark_declared(self._names[model.name])
        return TypedDictClass(self._names[model.name], model.doc, annotations)

    def _alias(self, alias: ir.AliasDef) -> AliasStatement:
        annotation = self._annotation(alias.shape)
        self.spell("TypeAliasType")
        self._hints.mark_declared(self._names[alias.name])
        return AliasStatement(self._names[alias.name], alias.doc, annotation)

    def _annotation(self, shape: ir.Shape) -> str:
        return self._hints.annotation(self._simplified(shape))

    def _simplified(self, shape: ir.Shape) -> ir.Shape:
        """A shape without the members of unions that would not help a type checker."""
        if "anyOf" not in shape:
            inner = shape.keys() & {"items", "additionalProperties"}
            return {**shape, **{key: self._simplified(shape[key]) for key in inner}}
        members = shape["anyOf"]
        # A member whose tag is any string would keep the others from narrowing.
        known = [
            m for m in members if shapes.referenced_name(m) not in self._unknown_members
        ]
        if {"type": "string"} in known:
            known = [each for each in known if not _lists_strings(each)]
        return {"anyOf": [self._simplified(each) for each in known or members]}


def _public_name(declaration: ir.ModelDef | ir.AliasDef, types: ir.TypeDefs) -> str:
    name = declaration.name
    if isinstance(declaration, ir.AliasDef):
        name = declaration.root_model or name
    return types.renamed.get(name, name)


def _is_unknown(model: ir.ModelDef) -> bool:
    """Whether a model stands for the members of a union that a later version may add."""
    return any(
        shapes.referenced_name(f.shape) == shapes.UNKNOWN_TAG for f in model.fields
    )


def _lists_strings(shape: ir.Shape) -> bool:
    return "enum" in shape and all(isinstance(each, str) for each in shape["enum"])
