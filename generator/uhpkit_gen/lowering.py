"""Lowers JSON Schema to named models and aliases, plus checks for the rest."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from uhpkit_gen import analysis, fields, ir, names, shapes, structure
from uhpkit_gen.checks import Checks
from uhpkit_gen.documents import Document, Node, Steps
from uhpkit_gen.parts import Part, Site, having, name_for, remainder, split

_ORDINALS = ("First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Later")


class Lowered(NamedTuple):
    shape: ir.Shape
    rest: Any = True
    """A schema of what the shape leaves out."""


class Lowering:
    def __init__(
        self, document: Document, checks: Checks, older: Sequence[Document] = ()
    ) -> None:
        self._document = document
        self._older = older
        self._checks = checks
        self._declared: dict[str, ir.Model | ir.Alias] = {}
        self._by_place: dict[tuple[Any, ...], str] = {}
        self._in_progress: set[tuple[Steps, ...]] = set()
        # Bodies wait their turn, so that recursive schemas need no recursion here.
        self._waiting: deque[Callable[[], None]] = deque()
        self._scope = names.Scope(shapes.IMPORTED_NAMES, suffix="Model")
        self._model_names: set[str] = set()
        self._renamed: dict[str, str] = {}
        self._declare_named_schemas()

    def _declare_named_schemas(self) -> None:
        schemas = structure.named_schemas(self._document)
        root = self._document.root
        if not self._document.is_openapi and structure.ASSERTIONS & root.value.keys():
            title = name_for(root)
            schemas[title + "Root" * (title in schemas)] = root
        wanted = {key: names.class_name(key) for key in schemas}
        for key, name in self._scope.claim_all(wanted).items():
            if key in shapes.IMPORTED_NAMES:
                self._renamed[name] = key
            self._declare(schemas[key], name, is_public=True)

    def _declare(self, schema: Node, name: str, *, is_public: bool) -> str:
        site = Site(schema, name)
        parts = split([site], follow=True)
        if _is_model(schema, parts):
            for part in parts:
                part.left.pop("type", None)
            self._by_place["model", schema.path] = name
            self._model_names.add(name)
            self._waiting.append(lambda: self._build_model(name, [site], parts))
        else:
            root = name if is_public and not schema.get("x-uhp-alias") else None
            name = self._scope.claim(f"{name}Value") if root else name
            self._waiting.append(lambda: self._build_alias(name, site, root))
        self._by_place["named", schema.path] = name
        return name

    def type_name(self, schema: Node, hint: str) -> str:
        """The name of a type that validates exactly what a schema does."""
        if name := self._by_place.get(("named", schema.path)):
            return name
        parts = split([Site(schema, hint)], follow=False)
        if len(parts) == 1 and "$ref" in parts[0].left:
            target = parts[0].node.target()
            return self.type_name(target, name_for(target))
        if analysis.is_object(schema) and ("model", schema.path) in self._by_place:
            return self._by_place["model", schema.path]
        return self._declare(schema, self._claim([Site(schema, hint)]), is_public=False)

    def _claim(self, sites: Sequence[Site]) -> str:
        node, hint = sites[0]
        return self._scope.claim(names.class_name(str(node.get("x-uhp-name", hint))))

    def finish(self) -> ir.Types:
        while self._waiting:
            self._waiting.popleft()()
        return ir.Types(tuple(self._declared.values()), self._renamed)

    def declared_at(self) -> dict[Steps, ir.Model | ir.Alias]:
        """What each place in the document became, once it is finished."""
        return {
            path: self._declared[name]
            for (_, *paths), name in self._by_place.items()
            for path in paths
        }

    def _rule(self, name: str, rest: object) -> str | None:
        return self._checks.define(name, self._document, rest)

    def _build_alias(self, name: str, site: Site, root: str | None) -> None:
        shape, rest = self._lower([site], in_alias=True)
        tag = shape.get("x-tag")
        self._declared[name] = ir.Alias(
            name, fields.doc([site]), shape, self._rule(name, rest), tag, root
        )

    def _build_model(self, name: str, sites: Sequence[Site], parts: list[Part]) -> None:
        found, closed = fields.take(parts, lambda s: self._lower(s, in_field=True))
        rule = self._rule(name, remainder(parts))
        doc, texts = fields.doc(sites), fields.joined_texts(sites[0].node, found)
        since = {} if closed else fields.arrivals(sites[0].node, self._older)
        self._declared[name] = ir.Model(name, doc, found, closed, rule, texts, since)

    def _lower(
        self, sites: Sequence[Site], *, in_field: bool = False, in_alias: bool = False
    ) -> Lowered:
        parts = split(sites, follow=False)
        references = having("$ref", parts)
        if len(references) == 1 and not having("properties", parts):
            target = references[0].node.target()
            references[0].left.clear()
            name = self.type_name(target, name_for(target))
            return Lowered(shapes.reference(name), remainder(parts))
        places = tuple(site.node.path for site in sites)
        if places in self._in_progress:
            return Lowered({}, remainder(parts))
        self._in_progress.add(places)
        parts = split(sites, follow=True)
        shape = self._shape(sites, parts, in_field)
        self._in_progress.remove(places)
        if "x-tag" in shape and not in_alias:
            shape = self._tagged_alias(sites, shape)
        return Lowered(shape, remainder(parts))

    def _shape(
        self, sites: Sequence[Site], parts: list[Part], in_field: bool
    ) -> ir.Shape:
        kinds = analysis.ALL_KINDS
        for part in parts:
            kinds &= analysis.declared_kinds(part.node)
        if not kinds:
            return {}
        if shape := shapes.take_literals(parts, kinds):
            return shape
        if not having("properties", parts):
            if shape := self._take_union(parts, kinds):
                return shape
            if not having("type", parts):
                return {}
        elif not having("type", parts):
            kinds = frozenset(["object"])
        for part in parts:
            part.left.pop("type", None)
        listed = [
            kind
            for kind in analysis.KINDS
            if kind in kinds and not (kind == "integer" and "number" in kinds)
        ]
        members = [
            self._take_kind(kind, sites, parts, len(listed) == 1) for kind in listed
        ]
        if in_field and len(listed) - ("null" in listed) == 1:
            return shapes.take_constraints(members, parts)
        return shapes.union(members)

    def _take_kind(
        self, kind: str, sites: Sequence[Site], parts: list[Part], is_alone: bool
    ) -> ir.Shape:
        if kind == "array":
            items = self._take_members(parts, "items", "prefixItems", "Item")
            return {"type": "array", "items": items}
        if kind != "object":
            return {"type": kind}
        if not having("properties", parts):
            values = self._take_members(
                parts, "additionalProperties", "patternProperties", "Entry"
            )
            return {"type": "object", "additionalProperties": values}
        own = []
        for part in parts:
            moved = [k for k in part.left if is_alone or k in structure.OBJECT_KEYWORDS]
            own.append(Part(part.node, part.name, {k: part.left.pop(k) for k in moved}))
        place = ("model", *(site.node.path for site in sites))
        if place not in self._by_place:
            name = self._by_place[place] = self._claim(sites)
            self._model_names.add(name)
            self._waiting.append(lambda: self._build_model(name, sites, own))
        return shapes.reference(self._by_place[place])

    def _take_members(
        self, parts: list[Part], keyword: str, exception: str, suffix: str
    ) -> ir.Shape:
        """The shape of all of an array's items, or of all of a map's values."""
        owners = [part for part in having(keyword, parts) if exception not in part.left]
        if not owners:
            return {}
        shape, rest = self._lower(
            [part.site(keyword, suffix=suffix) for part in owners]
        )
        for part in owners:
            del part.left[keyword]
        if rest is not True:
            owners[0].left[keyword] = rest
        return shape

    def _take_union(self, parts: list[Part], kinds: frozenset[str]) -> ir.Shape | None:
        found = [(p, key) for key in ("oneOf", "anyOf") for p in having(key, parts)]
        if not found:
            return None
        part, keyword = found[0]
        branches = (part.node / keyword).elements()
        if kinds not in (analysis.ALL_KINDS, {"object"}) and any(
            analysis.is_object(each) and analysis.kinds(each) != {"object"}
            for each in branches
        ):
            return None  # Reading those branches as objects would refuse other kinds.
        tag = analysis.find_tag(branches)
        lowered = [
            self._lower([Site(branch, part.name + suffix)])
            for branch, suffix in zip(branches, _suffixes(branches, tag), strict=True)
        ]
        members = [each.shape for each in lowered]
        if not all(members):
            return None
        possible = [analysis.kinds(each) for each in branches]
        every_kind = frozenset().union(*possible)
        is_disjoint = tag or sum(map(len, possible)) == len(every_kind)
        is_exact = all(each.rest is True for each in lowered)
        if is_exact and (is_disjoint or keyword == "anyOf"):
            del part.left[keyword]
        if every_kind <= kinds:
            for each in parts:
                each.left.pop("type", None)
        shape = shapes.union(members)
        if tag and all(shapes.referenced(m) in self._model_names for m in members):
            return {**shape, "x-tag": tag.key}
        return shape

    def _tagged_alias(self, sites: Sequence[Site], shape: ir.Shape) -> ir.Shape:
        """A tag is stated by an annotation, which needs an alias to sit on."""
        place = ("union", *(site.node.path for site in sites))
        if place not in self._by_place:
            name = self._by_place[place] = self._claim(sites)
            doc = fields.doc(sites)
            self._declared[name] = ir.Alias(name, doc, shape, None, shape["x-tag"])
        return shapes.reference(self._by_place[place])


def _is_model(schema: Node, parts: list[Part]) -> bool:
    if not analysis.is_object(schema):
        return False
    if having("properties", parts):
        return True
    is_map = any(isinstance(p.left.get("additionalProperties"), dict) for p in parts)
    return not (is_map or having("oneOf", parts) or having("anyOf", parts))


def _suffixes(branches: Sequence[Node], tag: analysis.Tag | None) -> list[str]:
    """What tells each branch apart in a class name: nothing, if it is the only one."""
    if sum(bool(analysis.kinds(each) & {"object", "array"}) for each in branches) < 2:
        return [""] * len(branches)
    suffixes = []
    for index, branch in enumerate(branches):
        keys = branch.get("required") or list(branch.get("properties", ()))
        words = tag.values[index] if tag else ()
        meaningful = branch.get("title") or next(iter([*words, *keys]), "")
        suffixes.append(names.pascal(meaningful))
    return [
        suffix if suffix and suffixes.count(suffix) == 1 else _ORDINALS[min(index, 7)]
        for index, suffix in enumerate(suffixes)
    ]
