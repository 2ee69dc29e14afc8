"""Lowers JSON Schema to named models and aliases.

Each schema becomes a shape, which a type hint can state, and a residual with the rest.
A method named `_take_...` removes from the conjuncts the keywords that its shape states.
"""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Literal, NamedTuple

from uhpkit_gen import ir
from uhpkit_gen.ir import conjuncts, fields, shapes, unions
from uhpkit_gen.ir.conjuncts import Conjunct, Subschema, having, name_from_path
from uhpkit_gen.ir.identifiers import NameScope, class_name
from uhpkit_gen.ir.tags import TagTable
from uhpkit_gen.openapi import analysis, keywords, one_way, structure
from uhpkit_gen.openapi.discriminators import Discriminators, MemberTags
from uhpkit_gen.openapi.documents import Document, Node, NodePath


class _TypeKey(NamedTuple):
    """What a type was declared for. A nullable object, say, has an alias and a model."""

    role: Literal["whole", "model", "union"]
    paths: tuple[NodePath, ...]


class TypeLowering:
    """Declares a document's named schemas, and any others that it is asked to name.

    `older` has the earlier versions of the document. A type whose name is `reserved`
    is declared under another, and listed as renamed.
    """

    def __init__(
        self, document: Document, older: Sequence[Document], reserved: Collection[str]
    ) -> None:
        self._older = older
        self._scope = NameScope(reserved, suffix="Model")
        self._names: dict[_TypeKey, str] = {}
        self._model_names: set[str] = set()
        self._renamed: dict[str, str] = {}
        self._declared: dict[str, ir.ModelDef | ir.AliasDef] = {}
        self._in_progress: set[tuple[NodePath, ...]] = set()
        # Types are named at once and built later, so cycles need no recursion here.
        self._unbuilt: deque[Callable[[], None]] = deque()
        self._requested: dict[str, Node] = {}
        self._tags = TagTable()
        self._discriminators = Discriminators(document)
        self._discriminators.warn_of_flaws()

        schemas = _public_schemas(document)
        wanted = {key: class_name(key) for key in schemas}
        for key, name in self._scope.claim_all(wanted).items():
            if key in reserved:
                self._renamed[name] = key
            self._declare(Subschema(schemas[key], name), is_public=True)

    def declare_type(self, node: Node, suggested_name: str) -> str:
        """Return the name of a type that validates exactly what a schema does."""
        name = self._type_for(node, suggested_name)
        self._requested.setdefault(name, node)
        return name

    def one_way_types(self) -> dict[str, Node]:
        """Of the types that were asked for, those with a one-way property somewhere."""
        return one_way.select(self._requested, self._discriminators)

    def finish(self) -> ir.TypeDefs:
        """Build every type that was declared, and those that they need."""
        while self._unbuilt:
            build = self._unbuilt.popleft()
            build()
        for model in self._tags.tagged_models(self._declared):
            self._declared[model.name] = model
        return ir.TypeDefs(tuple(self._declared.values()), self._renamed)

    def types_by_path(self) -> dict[NodePath, ir.ModelDef | ir.AliasDef]:
        """What each schema of the document became, after `finish`."""
        return {
            path: self._declared[name]
            for key, name in self._names.items()
            for path in key.paths
        }

    def _type_for(self, node: Node, suggested_name: str) -> str:
        whole, model = _TypeKey("whole", (node.path,)), _TypeKey("model", (node.path,))
        if whole in self._names:
            return self._names[whole]
        schema = Subschema(node, suggested_name)
        parts = conjuncts.split([schema], follow_refs=False)
        if len(parts) == 1 and "$ref" in parts[0].remaining:
            target = parts[0].node.target()
            return self._type_for(target, name_from_path(target))
        if model in self._names and analysis.is_object(node):
            return self._names[model]
        return self._declare(Subschema(node, self._claim(schema)), is_public=False)

    def _claim(self, schema: Subschema) -> str:
        name = str(schema.node.get("x-uhp-name", schema.name))
        return self._scope.claim(class_name(name))

    def _declare(self, schema: Subschema, *, is_public: bool) -> str:
        name = schema.name
        parts = conjuncts.split([schema], follow_refs=True)
        if _is_model(schema.node, parts):
            conjuncts.discard("type", parts)
            self._declare_model(name, [schema], parts)
        else:
            root_model = None
            if is_public and not schema.node.get("x-uhp-alias"):
                root_model = name
                name = self._scope.claim(f"{name}Value")
            self._unbuilt.append(partial(self._build_alias, name, schema, root_model))
        self._names[_TypeKey("whole", _paths([schema]))] = name
        return name

    def _declare_model(
        self, name: str, schemas: Sequence[Subschema], parts: list[Conjunct]
    ) -> None:
        self._names[_TypeKey("model", _paths(schemas))] = name
        self._model_names.add(name)
        self._unbuilt.append(partial(self._build_model, name, schemas, parts))

    def _build_alias(self, name: str, schema: Subschema, root: str | None) -> None:
        shape, residual = self._lower([schema], in_alias=True)
        doc = fields.first_description([schema])
        self._declared[name] = ir.AliasDef(name, doc, shape, residual, root)

    def _build_model(
        self, name: str, schemas: Sequence[Subschema], parts: list[Conjunct]
    ) -> None:
        node = schemas[0].node
        own_fields = fields.take_fields(parts, partial(self._lower, in_field=True))
        closed = fields.take_closed(parts, {field.key for field in own_fields})
        self._declared[name] = ir.ModelDef(
            name=name,
            doc=fields.first_description(schemas),
            fields=own_fields,
            closed=closed,
            residual=conjuncts.residual(parts),
            joined_texts=node.get("x-uhp-joined-text", {}),
            since={} if closed else fields.added_in(node, self._older),
            parent=self._model_at(self._discriminators.parent_of(node)),
            subtypes=self._subtypes(node),
            tags=fields.one_way_constants(own_fields, parts),
            write_only=self._write_only_keys(schemas),
        )

    def _write_only_keys(self, schemas: Sequence[Subschema]) -> tuple[str, ...]:
        marked = one_way.keys(*(each.node for each in schemas)).write_only
        return tuple(key for key in marked if key not in self._discriminators.tag_keys)

    def _model_at(self, schema: Node | None) -> str | None:
        return self._names.get(_TypeKey("model", (schema.path,))) if schema else None

    def _subtypes(self, parent: Node) -> ir.SubtypesDef | None:
        subtypes = self._discriminators.subtypes_of(parent)
        if subtypes is None:
            return None
        by_tag: dict[str, str] = {}
        tags_by_name: dict[str, list[str]] = {}
        for tag, schema in subtypes.by_tag.items():
            name = self._model_at(schema)
            if name:
                by_tag[tag] = name
                tags_by_name.setdefault(name, []).append(tag)
        for name, tags in tags_by_name.items():
            self._tags.add_member(shapes.reference(name), subtypes.key, tags)
        return ir.SubtypesDef(subtypes.key, by_tag)

    def _lower(
        self,
        schemas: Sequence[Subschema],
        *,
        in_field: bool = False,
        in_alias: bool = False,
    ) -> tuple[ir.Shape, ir.Residual]:
        """Lower the schemas that all apply to one value."""
        parts = conjuncts.split(schemas, follow_refs=False)
        references = having("$ref", parts)
        if len(references) == 1 and not having("properties", parts):
            target = references[0].node.target()
            references[0].remaining.clear()
            name = self._type_for(target, name_from_path(target))
            return shapes.reference(name), conjuncts.residual(parts)
        paths = _paths(schemas)
        if paths in self._in_progress:  # A cycle with no named type in it.
            return {}, conjuncts.residual(parts)
        self._in_progress.add(paths)
        parts = conjuncts.split(schemas, follow_refs=True)
        shape = self._take_shape(schemas, parts, in_field)
        self._in_progress.remove(paths)
        if shapes.TAG_KEYWORD in shape and not in_alias:
            shape = self._declare_tagged_union(schemas, shape)
        return shape, conjuncts.residual(parts)

    def _take_shape(
        self, schemas: Sequence[Subschema], parts: list[Conjunct], in_field: bool
    ) -> ir.Shape:
        types = analysis.declared_types(*(part.node for part in parts))
        if not types:
            return {}
        has_properties = bool(having("properties", parts))
        shape = shapes.take_literals(parts, types)
        if not shape and (
            not has_properties or unions.members_have_all_properties(parts)
        ):
            shape = self._take_union(parts, types)
        if shape:
            return shape
        if not having("type", parts):
            if not has_properties:
                return {}
            types = frozenset(["object"])
        conjuncts.discard("type", parts)
        listed = analysis.distinct_types(types)
        members = [self._take_type(each, schemas, parts, listed) for each in listed]
        if in_field and len(set(listed) - {"null"}) == 1:
            return shapes.take_constraints(members, parts)
        return shapes.union(members)

    def _take_type(
        self,
        json_type: str,
        schemas: Sequence[Subschema],
        parts: list[Conjunct],
        all_types: list[str],
    ) -> ir.Shape:
        """Take the shape for one of the types that the schemas allow."""
        if json_type == "array":
            return {"type": "array", "items": self._take_members(parts, "items")}
        if json_type != "object":
            return {"type": json_type}
        if not having("properties", parts):
            values = self._take_members(parts, "additionalProperties")
            return {"type": "object", "additionalProperties": values}
        # Beside other types, the model takes only the keywords that are about objects.
        movable = keywords.ASSERTIONS if len(all_types) == 1 else keywords.FOR_OBJECTS
        own_parts = []
        for part in parts:
            keys = [key for key in part.remaining if key in movable]
            moved = {key: part.remaining.pop(key) for key in keys}
            own_parts.append(Conjunct(part.node, part.name, moved))
        model = _TypeKey("model", _paths(schemas))
        if model not in self._names:
            self._declare_model(self._claim(schemas[0]), schemas, own_parts)
        return shapes.reference(self._names[model])

    def _take_members(self, parts: list[Conjunct], keyword: str) -> ir.Shape:
        """Take the shape of all of an array's items, or of all of a map's values."""
        suffix = "Item" if keyword == "items" else "Entry"
        # Beside this other keyword, ours applies to only some of the members.
        other = "prefixItems" if keyword == "items" else "patternProperties"
        owners = [p for p in having(keyword, parts) if other not in p.remaining]
        if not owners:
            return {}
        schemas = [Subschema(p.node / keyword, p.name + suffix) for p in owners]
        shape, residual = self._lower(schemas)
        conjuncts.discard(keyword, owners)
        if residual is not True:
            owners[0].remaining[keyword] = residual
        return shape

    def _take_union(
        self, parts: list[Conjunct], types: frozenset[str]
    ) -> ir.Shape | None:
        """Take the shape of the first `oneOf` or `anyOf`, if every branch has one."""
        keyword = "oneOf" if having("oneOf", parts) else "anyOf"
        if not having(keyword, parts):
            return None
        owner = having(keyword, parts)[0]
        branches = (owner.node / keyword).elements()
        if keyword == "oneOf":
            unions.warn_of_covered_members(branches)
        if types not in (analysis.ANY_TYPE, {"object"}) and any(
            analysis.is_object(each) and analysis.possible_types(each) != {"object"}
            for each in branches
        ):
            return None  # Reading those branches as objects would refuse other types.
        tag = analysis.find_tag(branches)
        lowered = [
            self._lower([Subschema(branch, owner.name + suffix)])
            for branch, suffix in zip(
                branches, unions.name_suffixes(branches, tag), strict=True
            )
        ]
        members = [shape for shape, _ in lowered]
        if not all(members):
            return None
        branch_types = [t for each in branches for t in analysis.possible_types(each)]
        is_disjoint = tag is not None or len(branch_types) == len(set(branch_types))
        is_exact = all(residual is True for _, residual in lowered)
        member_tags = self._discriminators.member_tags(owner.node, branches)
        self._note_tags(members, member_tags)
        if member_tags and not (tag and unions.agree(tag, member_tags)):
            # The union stays in the residual, whose rule also knows the discriminator.
            return unions.discriminated_shape(members, member_tags)
        if is_exact and (is_disjoint or keyword == "anyOf"):
            del owner.remaining[keyword]
        if types.issuperset(branch_types):
            conjuncts.discard("type", parts)
        if tag and self._model_names.issuperset(map(shapes.referenced_name, members)):
            return {**shapes.union(members), shapes.TAG_KEYWORD: tag.key}
        return shapes.union(members)

    def _note_tags(self, members: list[ir.Shape], tags: MemberTags | None) -> None:
        if tags is None:
            self._tags.add_plain_union(members)
            return
        for member, values in zip(members, tags.values, strict=True):
            self._tags.add_member(member, tags.key, values or ())

    def _declare_tagged_union(
        self, schemas: Sequence[Subschema], shape: ir.Shape
    ) -> ir.Shape:
        """Give a tagged union an alias, which the annotation for its tag can sit on."""
        key = _TypeKey("union", _paths(schemas))
        if key not in self._names:
            name = self._names[key] = self._claim(schemas[0])
            doc = fields.first_description(schemas)
            self._declared[name] = ir.AliasDef(name, doc, shape, residual=True)
        return shapes.reference(self._names[key])


def _paths(schemas: Sequence[Subschema]) -> tuple[NodePath, ...]:
    return tuple(schema.node.path for schema in schemas)


def _public_schemas(document: Document) -> dict[str, Node]:
    """The named schemas, and the root of a JSON Schema file if it asserts anything."""
    schemas = structure.named_schemas(document)
    if not document.is_openapi and keywords.ASSERTIONS & document.data.keys():
        name = name_from_path(document.root)
        schemas[f"{name}Root" if name in schemas else name] = document.root
    return schemas


def _is_model(schema: Node, parts: list[Conjunct]) -> bool:
    """Whether a schema is an object with fields, and not a map or a union."""
    if not analysis.is_object(schema):
        return False
    if having("properties", parts):
        return not unions.members_have_all_properties(parts)
    others = (part.remaining.get("additionalProperties") for part in parts)
    is_map = any(isinstance(each, dict) for each in others)
    return not (is_map or having("oneOf", parts) or having("anyOf", parts))
