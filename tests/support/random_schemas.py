"""Seeded random schemas, and values that land near their edges."""

KEYS = ["a", "b", "kind", "fooBar", "foo_bar", "from", "from_", "x-1", "list"]
STRINGS = ["", "a", "b", "ab", "abc", "abcd", "é1", "7", "٣", "true"]
NUMBERS = [-1, 0, 1, 1.0, 2, 2.5, 3, 4, 6, 2**60 + 1]
SCALARS = [None, True, False, *STRINGS, *NUMBERS]


def _some(rng, options):
    return {key: make() for key, make in options.items() if rng.random() < 0.3}


class Schemas:
    """`earlier` may be referred to anywhere, and `every` only below a member."""

    def __init__(self, rng, earlier, every):
        self.rng, self.earlier, self.every = rng, earlier, every

    def member(self, depth):
        if self.rng.random() < 0.15:
            return {"$ref": self.rng.choice(self.every)}
        return self.schema(depth - 1)

    def schema(self, depth):
        rng = self.rng
        makers = [self.string, self.number, self.listed, self.plain]
        if depth > 0:
            makers += [self.array, self.object, self.object, self.object, self.combined]
            makers += [self.combined, self.tagged, self.several_types, self.referring]
        return rng.choice(makers)(depth)

    def plain(self, depth):
        return self.rng.choice(
            [True, {}, False, {"type": "boolean"}, {"type": "null"}, {"minimum": 2}]
            + [{"required": ["a"]}, {"type": "object"}, {"type": "array"}]
        )

    def string(self, depth):
        rng = self.rng
        return {"type": "string"} | _some(
            rng,
            {
                "minLength": lambda: rng.randint(0, 2),
                "maxLength": lambda: rng.randint(1, 3),
                "pattern": lambda: rng.choice(["b", "^a", "^(?!ab).*$", "[0-9]$"]),
            },
        )

    def number(self, depth):
        rng = self.rng
        bound = lambda: rng.choice([0, 1, 2.5, 3])  # noqa: E731
        keywords = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
        limits = {rng.choice(keywords): bound, "multipleOf": lambda: rng.choice([1, 2])}
        return {"type": rng.choice(["integer", "number"])} | _some(rng, limits)

    def listed(self, depth):
        rng = self.rng
        values = rng.sample([*SCALARS, [1], {"a": True}], rng.randint(1, 3))
        kind = _some(rng, {"type": lambda: rng.choice(["string", "integer"])})
        return kind | rng.choice([{"enum": values}, {"const": values[0]}])

    def array(self, depth):
        rng = self.rng
        rare = {
            "prefixItems": lambda: [self.member(depth)],
            "contains": lambda: self.member(depth),
            "uniqueItems": lambda: True,
            "minItems": lambda: 1,
            "maxItems": lambda: 2,
        }
        rest = rng.choice(["items", "items", "items", "unevaluatedItems"])
        return {"type": "array", rest: self.member(depth)} | _some(rng, rare)

    def object(self, depth):
        rng = self.rng
        keys = rng.sample(KEYS, rng.randint(0, 3))
        schema = {"type": "object"}
        if keys:
            schema["properties"] = {key: self.member(depth) for key in keys}
        schema |= _some(
            rng,
            {
                "required": lambda: sorted(
                    {*keys[:2], *rng.sample(KEYS, rng.randint(0, 1))}
                ),
                "additionalProperties": lambda: rng.choice([False, self.member(depth)]),
            },
        )
        rare = [
            lambda: {"patternProperties": {"^f": self.member(depth)}},
            lambda: {"propertyNames": {"maxLength": 4}},
            lambda: {"minProperties": 1, "maxProperties": 2},
            lambda: {"dependentRequired": {"a": ["b"]}},
            lambda: {"dependentSchemas": {"a": self.object(depth - 1)}},
            lambda: {"unevaluatedProperties": False, "allOf": [self.object(depth - 1)]},
            lambda: {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        ]
        return schema | (rng.choice(rare)() if rng.random() < 0.3 else {})

    def several_types(self, depth):
        first, second = (
            make(depth)
            for make in self.rng.sample(
                [self.string, self.number, self.array, self.object], 2
            )
        )
        other = self.rng.choice(["null", second["type"]])
        return second | first | {"type": [first["type"], other]}

    def combined(self, depth):
        rng = self.rng
        make = rng.choice([self.schema, self.object])
        branches = [make(depth - 1) for _ in range(rng.randint(1, 3))]
        keyword = rng.choice(["allOf", "anyOf", "oneOf", "oneOf", "not", "if"])
        if keyword == "not":
            return {"not": branches[0]}
        if keyword == "if":
            return dict(zip(("if", "then", "else"), branches, strict=False))
        return {keyword: branches} | _some(rng, {"type": lambda: "object"})

    def tagged(self, depth):
        def branch(tag):
            schema = self.object(depth - 1)
            schema.setdefault("properties", {})["kind"] = {"const": tag}
            return schema | ({"required": ["kind"]} if self.rng.random() < 0.8 else {})

        return {self.rng.choice(["oneOf", "anyOf"]): [branch("a"), branch("b")]}

    def referring(self, depth):
        if not self.earlier:
            return {}
        sibling = self.rng.choice([{}, {}, self.schema(depth - 1)])
        sibling = sibling if isinstance(sibling, dict) else {}
        return sibling | {"$ref": self.rng.choice(self.earlier)}


def document(rng, count):
    references = [f"#/$defs/S{index}" for index in range(count)]
    return {
        "$defs": {
            f"S{index}": Schemas(rng, references[:index], references).schema(3)
            for index in range(count)
        }
    }


def value(rng, schema, definitions, depth=4):
    """Mostly what the schema asks for, and sometimes not."""
    if not isinstance(schema, dict) or depth < 0 or rng.random() < 0.08:
        return rng.choice([*SCALARS, [], {}, [1, 1.0], {"a": 1}])

    def again(inner, cost=1):
        return value(rng, inner, definitions, depth - cost)

    if "const" in schema or "enum" in schema:
        return rng.choice(schema.get("enum") or [schema["const"]])
    related = [
        *schema.get("allOf", ()),
        *schema.get("anyOf", ()),
        *schema.get("oneOf", ()),
    ]
    related += [schema[key] for key in ("if", "then", "else") if key in schema]
    if "$ref" in schema:
        related.append(definitions[schema["$ref"].rpartition("/")[2]])
    if related and rng.random() < (0.3 if "properties" in schema else 0.9):
        first, second = again(rng.choice(related), 0), again(rng.choice(related), 0)
        both_objects = isinstance(first, dict) and isinstance(second, dict)
        return second | first if both_objects and "allOf" in schema else first
    kinds = schema.get("type", ["string", "number"])
    match rng.choice([kinds] if isinstance(kinds, str) else kinds):
        case "object":
            named = schema.get("properties", {})
            keys = [key for key in named if rng.random() < 0.7]
            keys += schema.get("required", []) + rng.sample(
                KEYS, rng.choice([0, 0, 1, 2])
            )
            others = schema.get("additionalProperties")
            return {key: again(named.get(key, others)) for key in keys}
        case "array":
            prefix = [again(each) for each in schema.get("prefixItems", ())]
            return prefix + [
                again(schema.get("items")) for _ in range(rng.randint(0, 2))
            ]
        case "string":
            return rng.choice(STRINGS)
        case "integer" | "number":
            return rng.choice(NUMBERS)
        case kind:
            return None if kind == "null" else rng.random() < 0.5
