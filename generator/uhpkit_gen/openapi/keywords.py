"""The keywords of JSON Schema 2020-12, grouped by what they do."""

NUMBER_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
LENGTH_LIMITS = ("minLength", "maxLength")
ITEM_LIMITS = ("minItems", "maxItems")
PROPERTY_LIMITS = ("minProperties", "maxProperties")
LIMITS = (*NUMBER_LIMITS, "multipleOf", *LENGTH_LIMITS, *ITEM_LIMITS, *PROPERTY_LIMITS)
UNIONS = ("anyOf", "oneOf")
UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
UNORDERED_LISTS = ("required", "enum", "type")

FOR_OBJECTS = frozenset(PROPERTY_LIMITS).union(
    ("properties", "patternProperties", "additionalProperties", "propertyNames"),
    ("required", "dependentRequired", "dependentSchemas"),
)
"""The assertions that say nothing about a value unless it is an object."""

ASSERTIONS = FOR_OBJECTS.union(
    LIMITS,
    UNEVALUATED,
    ("type", "enum", "const", "pattern"),
    ("items", "prefixItems", "uniqueItems", "contains", "minContains", "maxContains"),
    ("$ref", "allOf", *UNIONS, "not", "if", "then", "else"),
)
"""The keywords that decide whether a value is valid."""

FOR_SEQUENCES = ("itemSchema", "prefixEncoding", "itemEncoding")
"""The keys by which OpenAPI 3.2 describes the items or parts of a media type."""

PROSE = frozenset(
    ("title", "summary", "description", "$comment", "externalDocs", "xml")
    + ("example", "examples")
)
"""The keywords that are only for people to read, in a schema or elsewhere in OpenAPI."""

ALL = ASSERTIONS.union(
    PROSE,
    ("$schema", "$id", "$defs", "definitions", "$anchor"),
    ("discriminator", "format", "default", "deprecated", "readOnly", "writeOnly"),
    ("contentEncoding", "contentMediaType", "contentSchema"),
)
