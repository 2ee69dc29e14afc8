"""Describes the pydantic classes and the aliases of a package's `models.py`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from uhpkit_gen import ir
from uhpkit_gen.ir import shapes
from uhpkit_gen.ir.identifiers import NameScope, snake_case
from uhpkit_gen.python import names
from uhpkit_gen.python.hints import SCALAR_HINTS
from uhpkit_gen.python.shape_hints import ShapeHints, references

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


@dataclass(frozen=True)
class ModelField:
    """One attribute of a model."""

    attribute: str
    annotation: str
    default: str
    """The source of its default, or nothing if the constructor must be given a value."""
    doc: str
    narrows: bool = False
    """Whether it replaces a parent's field of another type, as `allOf` lets it."""


@dataclass(frozen=True)
class ModelClass:
    """A model to declare."""

    definition: ir.ModelDef
    base: str
    rule: str | None
    tags: Mapping[str, object] | None
    """None if it has no tags, and would inherit none."""
    fields: list[ModelField]
    joined_texts: dict[str, tuple[str, ...]]
    """Its read-only attributes, each with the path to the text that it joins."""


@dataclass(frozen=True)
class ModelAlias:
    """An alias to declare, such as that of a union."""

    name: str
    annotation: str
    doc: str


class ModelModule:
    """The contents of a package's `models.py`, in an order that works.

    `rules` has, by the name of each type, that of the rule for its residual.
    """

    def __init__(self, types: ir.TypeDefs, rules: Mapping[str, str | None]) -> None:
        targets = _reference_targets(types, rules)
        type_names = targets | {shapes.UNKNOWN_TAG: shapes.UNKNOWN_TAG}
        self._hints = ShapeHints(type_names, _STRICT_HINTS)
        self._alias_shapes = {alias.name: alias.shape for alias in types.aliases}
        self._classes: dict[str, ModelClass] = {}
        self.declarations: list[ModelClass | ModelAlias] = []
        for each in _parents_first(_dependency_order(types, targets)):
            if isinstance(each, ir.ModelDef):
                self._classes[each.name] = self._class(each, rules[each.name])
                self.declarations.append(self._classes[each.name])
            else:
                self.declarations.append(self._alias(each, rules[each.name]))
            self._hints.mark_declared(each.name)
        self.stand_ins = self._hints.stand_ins
        self.quoted_hints = self._hints.quoted

    def _class(self, model: ir.ModelDef, rule: str | None) -> ModelClass:
        attributes = names.field_attributes(model)
        parent = self._classes[model.parent] if model.parent else None
        inherited = {each.attribute: each for each in parent.fields} if parent else {}
        fields = []
        for definition in model.fields:
            is_tag = definition.key in model.tags
            field = self._field(definition, attributes[definition.key], is_tag)
            earlier = inherited.get(field.attribute, field)
            fields.append(
                replace(field, narrows=earlier.annotation != field.annotation)
            )
        return ModelClass(
            definition=model,
            base=_base(model, rule, attributes),
            rule=rule,
            tags=model.tags if model.tags or (parent and parent.tags) else None,
            fields=fields,
            joined_texts=_joined_texts(model, attributes),
        )

    def _field(self, field: ir.FieldDef, attribute: str, is_tag: bool) -> ModelField:
        admits_null = shapes.admits_null(field.shape, self._alias_shapes)
        default = _default(field, is_tag, admits_null)
        hint = self._hints.annotation(field.shape)
        if default == "None" and not admits_null:
            hint = f"Omittable[{hint}]"
        limits = _field_limits(field.shape)
        markers = [limits] if limits else []
        if field.key != attribute:
            markers.append(f"Field(alias={field.key!r})")
        return ModelField(attribute, _annotated(hint, markers), default, field.doc)

    def _alias(self, alias: ir.AliasDef, rule: str | None) -> ModelAlias:
        markers = []
        if shapes.CHOICES_KEYWORD in alias.shape:
            markers.append(_discriminated(alias.shape))
        elif shapes.TAG_KEYWORD in alias.shape:
            markers.append(f"Tagged({alias.shape[shapes.TAG_KEYWORD]!r})")
        if rule:
            markers.append(f"Checked(_checks.{rule})")
        annotation = _annotated(self._hints.annotation(alias.shape), markers)
        return ModelAlias(alias.name, annotation, "" if alias.root_model else alias.doc)


def _field_limits(shape: ir.Shape) -> str | None:
    """The call of pydantic's `Field` that states a shape's limits, if it has any."""
    arguments = [
        f"{argument}={shape[keyword]!r}"
        for keyword, argument in _FIELD_ARGUMENTS.items()
        if keyword in shape
    ]
    return f"Field({', '.join(arguments)})" if arguments else None


def _parents_first(
    declarations: Iterable[ir.ModelDef | ir.AliasDef],
) -> Iterator[ir.ModelDef | ir.AliasDef]:
    """Hold each subclass back until its parent, which may refer to it, is declared."""
    declared: set[str] = set()
    waiting: dict[str, list[ir.ModelDef]] = {}
    for each in declarations:
        if (
            isinstance(each, ir.ModelDef)
            and each.parent
            and each.parent not in declared
        ):
            waiting.setdefault(each.parent, []).append(each)
            continue
        ready = [each]
        for declaration in ready:
            yield declaration
            declared.add(declaration.name)
            ready += waiting.pop(declaration.name, ())


def _base(model: ir.ModelDef, rule: str | None, attributes: Mapping[str, str]) -> str:
    if model.parent:
        return model.parent
    if model.subtypes:
        return "PolymorphicModel"
    has_renamed_field = any(key != name for key, name in attributes.items())
    return "GuardedModel" if rule or model.since or has_renamed_field else "WireModel"


def _default(field: ir.FieldDef, is_tag: bool, admits_null: bool) -> str:
    if field.required:
        return "FIXED" if is_tag or len(field.shape.get("enum", ())) == 1 else ""
    if isinstance(field.default, list | dict):
        return (
            f"JsonDefault({field.default!r}{', nullable=True' if admits_null else ''})"
        )
    return repr(field.default)


def _discriminated(shape: ir.Shape) -> str:
    choices = shape[shapes.CHOICES_KEYWORD]
    rows = ", ".join(f"{tag!r}: {' | '.join(choices[tag])}" for tag in choices)
    return f"Discriminated({shape[shapes.TAG_KEYWORD]!r}, lambda: {{{rows}}})"


def _annotated(hint: str, markers: Sequence[str]) -> str:
    return f"Annotated[{hint}, {', '.join(markers)}]" if markers else hint


def _joined_texts(
    model: ir.ModelDef, attributes: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    scope = NameScope(names.RESERVED_FOR_FIELDS.union(attributes.values()))
    return {
        scope.claim(snake_case(name)): tuple(path)
        for name, path in model.joined_texts.items()
        if snake_case(name) not in attributes.values()  # A real field comes first.
    }


def _reference_targets(
    types: ir.TypeDefs, rules: Mapping[str, str | None]
) -> dict[str, str]:
    """The name that a reference to each type is written as.

    It passes over an alias that only renames another type. Where one of those is part of a
    cycle, pydantic takes it for a definition of itself.
    """
    renames = {}
    for alias in types.aliases:
        target = shapes.referenced_name(alias.shape)
        if target and target != shapes.UNKNOWN_TAG and not rules[alias.name]:
            renames[alias.name] = target

    def resolve(name: str) -> str:
        return resolve(renames[name]) if name in renames else name

    return {each.name: resolve(each.name) for each in types.declarations}


def _dependency_order(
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
        yield from references(declaration.shape)
    else:
        for field in declaration.fields:
            yield from references(field.shape)
