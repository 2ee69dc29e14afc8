"""Compiles JSON Schema to Python expressions over the `rules` support module."""

from collections.abc import Iterator, Mapping
from typing import Any

from uhpkit_gen import analysis, names, patterns, structure
from uhpkit_gen.documents import Document, Node, Steps

ANYTHING = "rules.anything"


class Checks:
    """The named rules of one module. Document text enters them only by `repr`."""

    def __init__(self, prefix: str = "") -> None:
        self.definitions: dict[str, str] = {}
        self._scope = names.Scope(["I", "O"])
        self._prefix = prefix
        self._referenced: dict[tuple[Document, Steps], str] = {}
        self._shared: dict[tuple[str, str], str] = {}
        self._pending: list[tuple[str, Node]] = []

    def _claim(self, hint: str) -> str:
        return self._scope.claim(self._prefix + names.snake(hint, "rule").upper())

    def define(self, hint: str, document: Document, schema: object) -> str | None:
        """Name the rule for a schema, unless that accepts everything."""
        expression = self._compile(Node(document, ("<rule>",), schema))
        if expression == ANYTHING:
            return None
        if (hint, expression) not in self._shared:
            name = self._shared[hint, expression] = self._claim(hint)
            self.definitions[name] = expression
        self._drain()
        return self._shared[hint, expression]

    def name_of(self, schema: Node, hint: str) -> str:
        """Name the rule for a schema that has a place in its document."""
        name = self._reference(schema, hint)
        self._drain()
        return name

    def _reference(self, schema: Node, hint: str) -> str:
        key = (schema.document, schema.path)
        if key not in self._referenced:
            self._referenced[key] = self._claim(hint)
            self._pending.append((self._referenced[key], schema))
        return self._referenced[key]

    def _drain(self) -> None:
        while self._pending:
            name, schema = self._pending.pop(0)
            self.definitions[name] = self._compile(schema)

    def _compile(self, schema: Node) -> str:
        if not isinstance(schema.value, dict):
            return "rules.nothing" if schema.value is False else ANYTHING
        calls = [
            *_values(schema),
            *self._arrays(schema),
            *self._objects(schema),
            *self._in_place(schema),
        ]
        calls = [call for call in calls if call != ANYTHING] or [ANYTHING]
        rule = calls[0] if len(calls) == 1 else _call("all_of", *calls)
        leftovers = [
            f"{argument}={self._compile(schema / keyword)}"
            for argument, keyword in zip(
                ("keys", "indexes"), structure.UNEVALUATED, strict=True
            )
            if keyword in schema
        ]
        return _call("unevaluated", rule, *leftovers) if leftovers else rule

    def _table(self, schemas: Mapping[str, Node]) -> str:
        rows = (f"{key!r}: {self._compile(each)}" for key, each in schemas.items())
        return f"{{{', '.join(rows)}}}"

    def _arrays(self, schema: Node) -> Iterator[str]:
        if "items" in schema or "prefixItems" in schema:
            prefix = map(self._compile, (schema / "prefixItems").elements())
            rest = [self._compile(schema / "items")] if "items" in schema else []
            yield _call("items", f"[{', '.join(prefix)}]", *rest)
        if "contains" in schema:
            bounds = (schema.get("minContains", 1), schema.get("maxContains"))
            yield _call(
                "contains", self._compile(schema / "contains"), *map(repr, bounds)
            )

    def _objects(self, schema: Node) -> Iterator[str]:
        if schema.get("required"):
            yield _call("required", *map(repr, schema.get("required")))
        options = []
        if by_pattern := [
            f"({patterns.to_python(key)!r}, {self._compile(child)})"
            for key, child in (schema / "patternProperties").members()
        ]:
            options.append(f"patterns=[{', '.join(by_pattern)}]")
        if "additionalProperties" in schema:
            options.append(f"others={self._compile(schema / 'additionalProperties')}")
        if options or schema.get("properties"):
            named = self._table(dict((schema / "properties").members()))
            yield _call("properties", named, *options)
        if "propertyNames" in schema:
            yield _call("property_names", self._compile(schema / "propertyNames"))
        for key, keys in schema.get("dependentRequired", {}).items():
            yield _call("when_present", repr(key), _call("required", *map(repr, keys)))
        for key, child in (schema / "dependentSchemas").members():
            yield _call("when_present", repr(key), self._compile(child))

    def _in_place(self, schema: Node) -> Iterator[str]:
        if "$ref" in schema:
            target = schema.target()
            hint = str(target.path[-1]) if target.path else "root"
            yield f"rules.ref(lambda: {self._reference(target, hint)})"
        yield from map(self._compile, (schema / "allOf").elements())
        for keyword, function in (("anyOf", "any_of"), ("oneOf", "one_of")):
            if branches := (schema / keyword).elements():
                yield self._union(function, branches)
        if "not" in schema:
            yield _call("negation", self._compile(schema / "not"))
        if "if" in schema:
            parts = (self._compile(schema / key) for key in ("if", "then", "else"))
            yield _call("condition", *parts)

    def _union(self, function: str, branches: list[Node]) -> str:
        tag = analysis.find_tag(branches)
        if tag and tag.always_present and all(len(each) == 1 for each in tag.values):
            table = dict(zip((each[0] for each in tag.values), branches, strict=True))
            return _call("tagged", repr(tag.key), self._table(table))
        return _call(function, *map(self._compile, branches))


def _values(schema: Node) -> Iterator[str]:
    if "type" in schema:
        written: Any = schema.get("type")
        kinds = [written] if isinstance(written, str) else written
        yield _call("of_type", *map(repr, kinds))
    if not schema.get("x-uhp-open"):
        if "const" in schema:
            yield _call("const", repr(schema.get("const")))
        if "enum" in schema:
            yield _call("enum", *map(repr, schema.get("enum")))
    for keyword in structure.LIMITS:
        if keyword in schema:
            yield _call("limit", repr(keyword), repr(schema.get(keyword)))
    if "pattern" in schema:
        yield _call("pattern", repr(patterns.to_python(schema.get("pattern"))))
    if schema.get("uniqueItems"):
        yield "rules.unique_items"


def _call(function: str, *arguments: str) -> str:
    return f"rules.{function}({', '.join(arguments)})"
