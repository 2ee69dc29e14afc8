"""Compiles JSON Schema to Python expressions over the `rules` support module."""

from collections import deque
from collections.abc import Iterable, Iterator

from uhpkit_gen.ir.identifiers import NameScope, snake_case
from uhpkit_gen.openapi import analysis, keywords, one_way, patterns
from uhpkit_gen.openapi.discriminators import Discriminators, MemberTags
from uhpkit_gen.openapi.documents import Document, Node, NodePath

_ANYTHING = "rules.anything"


class RuleCompiler:
    """Compiles the named rules of one module. Document text enters them only by `repr`."""

    def __init__(self, prefix: str = "") -> None:
        self.definitions: dict[str, str] = {}
        """The expression of each rule, by its name."""
        self._prefix = prefix
        self._scope = NameScope(["I", "O"])
        self._by_path: dict[tuple[Document, NodePath], str] = {}
        self._by_expression: dict[tuple[str, str], str] = {}
        self._uncompiled: deque[tuple[str, Node]] = deque()
        self._discriminators: dict[Document, Discriminators] = {}

    def define(self, label: str, document: Document, schema: object) -> str | None:
        """Define a rule for a schema's value and name it, unless it accepts everything."""
        expression = self._compile(Node(document, ("<rule>",), schema))
        if expression == _ANYTHING:
            return None
        if (label, expression) not in self._by_expression:
            name = self._by_expression[label, expression] = self._claim(label)
            self.definitions[name] = expression
        self._compile_referenced()
        return self._by_expression[label, expression]

    def define_node(self, label: str, schema: Node) -> str:
        """Define the rule that references to a schema also use, and name it."""
        name = self._name_for(label, schema)
        self._compile_referenced()
        return name

    def define_value(self, label: str, schema: Node) -> str:
        """Define the rule for a value of a schema, or of its subtypes, and name it."""
        name = self._name_with_subtypes(label, schema)
        self._compile_referenced()
        return name

    def _discriminators_of(self, schema: Node) -> Discriminators:
        if schema.document not in self._discriminators:
            self._discriminators[schema.document] = Discriminators(schema.document)
        return self._discriminators[schema.document]

    def _claim(self, label: str) -> str:
        return self._scope.claim(self._prefix + snake_case(label, "rule").upper())

    def _name_for(self, label: str, schema: Node) -> str:
        """Name a schema's rule now and compile it later, as it may refer to itself."""
        key = (schema.document, schema.path)
        if key not in self._by_path:
            self._by_path[key] = self._claim(label)
            self._uncompiled.append((self._by_path[key], schema))
        return self._by_path[key]

    def _name_with_subtypes(self, label: str, schema: Node) -> str:
        """Name the rule that lets a parent's tag choose a subtype, or else its own rule."""
        own = self._name_for(label, schema)
        subtypes = self._discriminators_of(schema).subtypes_of(schema)
        if subtypes is None:
            return own
        key = (schema.document, (*schema.path, "discriminator"))
        if key not in self._by_path:
            name = self._by_path[key] = self._claim(f"any {label}")
            rows = (
                f"{tag!r}: {_ref(self._name_with_subtypes(_label(child), child))}"
                for tag, child in subtypes.by_tag.items()
            )
            by_tag = "{" + ", ".join(rows) + "}"
            self.definitions[name] = _call(
                "subtypes", repr(subtypes.key), by_tag, _ref(own)
            )
        return self._by_path[key]

    def _compile_referenced(self) -> None:
        while self._uncompiled:
            name, schema = self._uncompiled.popleft()
            self.definitions[name] = self._compile(schema)

    def _compile(self, schema: Node) -> str:
        if not isinstance(schema.value, dict):
            return "rules.nothing" if schema.value is False else _ANYTHING
        rules = [
            *_value_rules(schema),
            *self._array_rules(schema),
            *self._object_rules(schema),
            *self._composition_rules(schema),
        ]
        rules = [each for each in rules if each != _ANYTHING] or [_ANYTHING]
        rule = rules[0] if len(rules) == 1 else _call("all_of", *rules)
        if not (schema.value.keys() & keywords.ASSERTIONS) <= {"$ref"}:
            rule = _with_one_way_keys(rule, one_way.keys(schema))
        options = {"keys": "unevaluatedProperties", "indexes": "unevaluatedItems"}
        unevaluated = [
            f"{option}={self._compile(schema / keyword)}"
            for option, keyword in options.items()
            if keyword in schema
        ]
        return _call("unevaluated", rule, *unevaluated) if unevaluated else rule

    def _compile_dict(self, schemas: Iterable[tuple[str, Node]]) -> str:
        rows = (f"{key!r}: {self._compile(schema)}" for key, schema in schemas)
        return "{" + ", ".join(rows) + "}"

    def _array_rules(self, schema: Node) -> Iterator[str]:
        if "items" in schema or "prefixItems" in schema:
            rest = [self._compile(schema / "items")] if "items" in schema else []
            prefix = map(self._compile, (schema / "prefixItems").elements())
            yield _call("items", f"[{', '.join(prefix)}]", *rest)
        if "contains" in schema:
            rule = self._compile(schema / "contains")
            bounds = (schema.get("minContains", 1), schema.get("maxContains"))
            yield _call("contains", rule, *map(repr, bounds))

    def _object_rules(self, schema: Node) -> Iterator[str]:
        if schema.get("required"):
            yield _call("required", *map(repr, schema.get("required")))
        by_pattern = [
            f"({patterns.to_python(key)!r}, {self._compile(child)})"
            for key, child in (schema / "patternProperties").members()
        ]
        options = [f"patterns=[{', '.join(by_pattern)}]"] if by_pattern else []
        if "additionalProperties" in schema:
            options.append(f"others={self._compile(schema / 'additionalProperties')}")
        if options or schema.get("properties"):
            named = self._compile_dict((schema / "properties").members())
            yield _call("properties", named, *options)
        if "propertyNames" in schema:
            yield _call("property_names", self._compile(schema / "propertyNames"))
        for key, keys in schema.get("dependentRequired", {}).items():
            yield _call("when_present", repr(key), _call("required", *map(repr, keys)))
        for key, child in (schema / "dependentSchemas").members():
            yield _call("when_present", repr(key), self._compile(child))

    def _composition_rules(self, schema: Node) -> Iterator[str]:
        if "$ref" in schema:
            target = schema.target()
            if self._discriminators_of(schema).is_extension(schema):
                yield _ref(self._name_for(_label(target), target))
            else:
                yield _ref(self._name_with_subtypes(_label(target), target))
        yield from map(self._compile, (schema / "allOf").elements())
        for keyword, function in (("anyOf", "any_of"), ("oneOf", "one_of")):
            if schema.get(keyword):
                yield self._union_rule(function, schema, (schema / keyword).elements())
        if "not" in schema:
            yield _call("negation", self._compile(schema / "not"))
        if "if" in schema:
            parts = (self._compile(schema / key) for key in ("if", "then", "else"))
            yield _call("condition", *parts)

    def _union_rule(self, function: str, union: Node, branches: list[Node]) -> str:
        tag = analysis.find_tag(branches)
        tags = self._discriminators_of(union).member_tags(union, branches)
        if tag and _is_simple(tag, branches) and (tags is None or tags.key == tag.key):
            by_value = zip((each[0] for each in tag.values), branches, strict=True)
            return _call("tagged", repr(tag.key), self._compile_dict(by_value))
        if tags:
            return self._discriminated_rule(function, branches, tags)
        return _call(function, *map(self._compile, branches))

    def _discriminated_rule(
        self, function: str, branches: list[Node], tags: MemberTags
    ) -> str:
        members = [
            f"({self._compile(branch)}, {values!r})"
            for branch, values in zip(branches, tags.values, strict=True)
        ]
        default = [] if tags.default is None else [f"default={tags.default}"]
        union = f"rules.{function}"
        return _call("discriminated", repr(tags.key), union, *members, *default)


def _is_simple(tag: analysis.UnionTag, branches: list[Node]) -> bool:
    """Whether each branch has one tag of its own, which requests and replies both need."""
    marked = one_way.keys(*branches)
    is_one_way = tag.key in (*marked.read_only, *marked.write_only)
    has_one_each = all(len(values) == 1 for values in tag.values)
    return tag.always_present and has_one_each and not is_one_way


def _label(schema: Node) -> str:
    return str(schema.path[-1]) if schema.path else "root"


def _ref(name: str) -> str:
    return f"rules.ref(lambda: {name})"


def _with_one_way_keys(rule: str, marked: one_way.OneWayKeys) -> str:
    options = [f"read_only={marked.read_only!r}"] if marked.read_only else []
    if marked.write_only:
        options.append(f"write_only={marked.write_only!r}")
    return _call("one_way", rule, *options) if options else rule


def _value_rules(schema: Node) -> Iterator[str]:
    if "type" in schema:
        written = schema.get("type")
        types = [written] if isinstance(written, str) else written
        yield _call("of_type", *map(repr, types))
    if not schema.get("x-uhp-open"):
        if "const" in schema:
            yield _call("const", repr(schema.get("const")))
        if "enum" in schema:
            yield _call("enum", *map(repr, schema.get("enum")))
    for keyword in keywords.LIMITS:
        if keyword in schema:
            yield _call("limit", repr(keyword), repr(schema.get(keyword)))
    if "pattern" in schema:
        yield _call("pattern", repr(patterns.to_python(schema.get("pattern"))))
    if schema.get("uniqueItems"):
        yield "rules.unique_items"


def _call(function: str, *arguments: str) -> str:
    return f"rules.{function}({', '.join(arguments)})"
