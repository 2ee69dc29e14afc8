"""Chooses Python names, and lists the names that generated code must leave alone."""

from uhpkit_gen import ir
from uhpkit_gen.ir import shapes
from uhpkit_gen.ir.identifiers import NameScope, snake_case

MODEL_IMPORTS = {
    "typing": ("Annotated", "Any", "ClassVar", "Literal"),
    "pydantic": ("ConfigDict", "Field"),
    "typing_extensions": ("TypeAliasType",),
    "._support.subtypes": ("PolymorphicModel", "Subtypes"),
    "._support.unions": ("Discriminated", "Tagged"),
    "._support.wire": (
        "FIXED",
        "Checked",
        "GuardedModel",
        "JsonDefault",
        "Omittable",
        "StrictFloat",
        "StrictInt",
        shapes.UNKNOWN_TAG,
        "WireModel",
        "WireValue",
    ),
}
"""What the models' module may import, so that no class there can have these names."""
RESERVED_FOR_TYPES = {"BaseModel", "Optional", "RootModel", "Union"}.union(
    *MODEL_IMPORTS.values()
)

# A class member with one of these names would hide a type from later annotations.
_BUILTIN_TYPES = {"bool", "dict", "float", "int", "list", "str"}
# Those of pydantic's BaseModel. Listed, they cannot vary with the installed version.
_MODEL_MEMBERS = (
    "construct",
    "copy",
    "dict",
    "from_orm",
    "json",
    "model_computed_fields",
    "model_config",
    "model_construct",
    "model_copy",
    "model_dump",
    "model_dump_json",
    "model_extra",
    "model_fields",
    "model_fields_set",
    "model_json_schema",
    "model_parametrized_name",
    "model_post_init",
    "model_rebuild",
    "model_validate",
    "model_validate_json",
    "model_validate_strings",
    "parse_file",
    "parse_obj",
    "parse_raw",
    "schema",
    "schema_json",
    "update_forward_refs",
    "validate",
)
# Linters refuse l, I and O as names, and a method's name in capitals is a constant.
RESERVED_FOR_FIELDS = _BUILTIN_TYPES.union(
    _MODEL_MEMBERS, ("l", "self", "mro", "register")
)
RESERVED_FOR_METHODS = _BUILTIN_TYPES.union(
    ("l", "i", "o"),
    ("close", "aclose"),  # The client's own methods.
    ("models", "api", "operations", "abstractmethod", "unimplemented"),
)
RESERVED_FOR_ARGUMENTS = {"l", "self", "call", "body", "models", "errors", "not_served"}


def field_attributes(model: ir.ModelDef) -> dict[str, str]:
    """The attribute of each of a model's fields, by its key on the wire."""
    wanted = {field.key: snake_case(field.key) for field in model.fields}
    return NameScope(RESERVED_FOR_FIELDS).claim_all(wanted)
