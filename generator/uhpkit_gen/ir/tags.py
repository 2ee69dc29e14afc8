"""Decides which tags a model sends by itself, so that a receiver can tell what it is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from uhpkit_gen import ir
from uhpkit_gen.ir import shapes

_Declarations: TypeAlias = Mapping[str, ir.ModelDef | ir.AliasDef]


class _Membership(NamedTuple):
    """A type that a discriminator chooses, and the values that do, if they are known."""

    shape: ir.Shape
    key: str
    values: Sequence[str]


class TagTable:
    """Collects a document's unions, and then gives their members their tags."""

    def __init__(self) -> None:
        self._memberships: list[_Membership] = []
        self._plain_unions: list[Sequence[ir.Shape]] = []

    def add_member(self, shape: ir.Shape, key: str, values: Sequence[str]) -> None:
        """Note a type that a discriminator chooses."""
        self._memberships.append(_Membership(shape, key, values))

    def add_plain_union(self, members: Sequence[ir.Shape]) -> None:
        """Note a union that has no discriminator, but may have a tag all the same."""
        self._plain_unions.append(members)

    def tagged_models(self, declared: _Declarations) -> list[ir.ModelDef]:
        """The models that have tags to send or to check, with those tags."""
        memberships = list(self._memberships)
        for members in self._plain_unions:
            memberships += _implied_memberships(members, declared)
        wanted: dict[str, dict[str, set[object]]] = {}
        chosen_by: dict[str, dict[str, tuple[str, ...]]] = {}
        models = {}
        for shape, key, values in memberships:
            for model in _models(shape, declared):
                if values and _allows_other_tags(model, key, values, declared):
                    models[model.name] = model
                    known = chosen_by.setdefault(model.name, {})
                    known[key] = tuple(v for v in known.get(key, values) if v in values)
                value = _tag_value(model, key, values, declared)
                if value is not None:
                    models[model.name] = model
                    wanted.setdefault(model.name, {}).setdefault(key, set()).add(value)
        tagged = []
        for name, model in models.items():
            by_key = wanted.get(name, {})
            # Where two unions give a model different tags, only the user can choose.
            agreed = {key: each.pop() for key, each in by_key.items() if len(each) == 1}
            tags = {**model.tags, **agreed}
            tagged.append(replace(model, tags=tags, chosen_by=chosen_by.get(name, {})))
        return tagged


def _expand(shape: ir.Shape, declared: _Declarations) -> Iterator[ir.Shape]:
    """The alternatives of a shape, through unions and aliases."""
    seen = set()
    pending = [shape]
    while pending:
        shape = pending.pop()
        named = declared.get(shapes.referenced_name(shape) or "")
        if "anyOf" in shape:
            pending += reversed(shape["anyOf"])
        elif not isinstance(named, ir.AliasDef):
            yield shape
        elif named.name not in seen:
            seen.add(named.name)
            pending.append(named.shape)


def _models(shape: ir.Shape, declared: _Declarations) -> list[ir.ModelDef]:
    names = (shapes.referenced_name(each) for each in _expand(shape, declared))
    found = (declared.get(name) for name in names if name)
    return [each for each in found if isinstance(each, ir.ModelDef)]


def _field(model: ir.ModelDef, key: str) -> ir.FieldDef | None:
    return next((field for field in model.fields if field.key == key), None)


def _literals(field: ir.FieldDef, declared: _Declarations) -> list[object]:
    """The values that a field may have apart from null, if they are all listed."""
    options = [s for s in _expand(field.shape, declared) if s != {"type": "null"}]
    if not all("enum" in each for each in options):
        return []
    return [value for each in options for value in each["enum"]]


def _implied_memberships(
    members: Sequence[ir.Shape], declared: _Declarations
) -> list[_Membership]:
    """Find the key whose listed values tell the models of a plain union apart."""
    models = _models({"anyOf": members}, declared)
    for key in [field.key for field in models[0].fields] if len(models) > 1 else ():
        fields = [field for model in models if (field := _field(model, key))]
        listed = [_literals(field, declared) for field in fields]
        listed = [values for values in listed if values]
        flat = [value for values in listed for value in values]
        if len(fields) < len(models) or len(listed) < 2 or len(set(flat)) < len(flat):
            continue
        optional = [field for field in fields if not field.required]
        if len(optional) == 1 and optional[0].default is None:
            return []  # The lack of a tag tells that one from the others.
        return [_Membership(shapes.reference(each.name), key, ()) for each in models]
    return []


def _allows_other_tags(
    model: ir.ModelDef, key: str, values: Sequence[str], declared: _Declarations
) -> bool:
    """Whether a model can be built with a tag that is not among those that choose it."""
    field = _field(model, key)
    listed = _literals(field, declared) if field else []
    return not listed or any(each not in values for each in listed)


def _tag_value(
    model: ir.ModelDef, key: str, values: Sequence[str], declared: _Declarations
) -> object:
    """The one value that a model's tag should have, or None if there is none to add."""
    field = _field(model, key)
    if field is None:
        return values[0] if len(values) == 1 and not model.closed else None
    if field.required and len(field.shape.get("enum", ())) == 1:
        return None  # Every required constant is filled in already.
    listed = _literals(field, declared)
    options = [v for v in values if not listed or v in listed] or listed
    if isinstance(field.default, str | int) and (
        field.default in options or not options
    ):
        return field.default
    return options[0] if len(options) == 1 else None
