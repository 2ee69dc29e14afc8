"""Has datamodel-code-generator write the models, from shapes and our templates.

It renames classes and fields by rules of its own, some of which depend on their order. So it
is given numbered placeholders, and our names are put into the text that it returns.
"""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from importlib.resources import as_file, files
from typing import Any

from datamodel_code_generator import DataModelType, LiteralType, PythonVersion
from datamodel_code_generator.enums import StrictTypes
from datamodel_code_generator.model import get_data_model_types
from datamodel_code_generator.parser.jsonschema import JsonSchemaParser

from uhpkit_gen import ir
from uhpkit_gen.ir import shapes
from uhpkit_gen.ir.identifiers import NameScope, snake_case
from uhpkit_gen.python import names
from uhpkit_gen.python.source import docstring


def render(types: ir.TypeDefs, rules: Mapping[str, str | None]) -> str:
    """Write the classes and aliases, without imports, in an order that works.

    `rules` has, by the name of each type, that of the rule for its residual.
    """
    if not types.declarations:
        return ""
    prefix = _unused_prefix(types)
    order = [each.name for each in types.declarations]
    placeholders = {name: f"{prefix}{number}" for number, name in enumerate(order)}
    targets = {
        name: placeholders[target]
        for name, target in _reference_targets(types, rules).items()
    }
    alias_shapes = {alias.name: alias.shape for alias in types.aliases}
    unknown_tag = {"x-python-import": {"module": "wire", "name": shapes.UNKNOWN_TAG}}
    schemas: dict[str, object] = {shapes.UNKNOWN_TAG: unknown_tag}
    contexts: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for each in types.declarations:
        placeholder = placeholders[each.name]
        if isinstance(each, ir.ModelDef):
            schemas[placeholder] = _model_schema(each, targets)
            contexts[placeholder] = _model_context(each, rules[each.name], alias_shapes)
        else:
            schemas[placeholder] = _with_placeholders(each.shape, targets)
            contexts[placeholder] = _alias_context(each, rules[each.name])
    source = _run_generator({"$defs": schemas}, contexts)
    return re.sub(rf"{prefix}(\d+)", lambda found: order[int(found[1])], source)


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


def _unused_prefix(types: ir.TypeDefs) -> str:
    """A prefix that no text of the document has, so that such text is never replaced."""
    longest = max(map(len, re.findall("Type(x*)", repr(types))), default=0)
    return "Type" + "x" * (longest + 1)


def _with_placeholders(shape: ir.Shape, placeholders: Mapping[str, str]) -> ir.Shape:
    name = shapes.referenced_name(shape)
    if name:
        return shapes.reference(placeholders.get(name, name))
    result = {key: value for key, value in shape.items() if key != shapes.TAG_KEYWORD}
    for key in result.keys() & {"items", "additionalProperties"}:
        result[key] = _with_placeholders(shape[key], placeholders)
    if "anyOf" in shape:
        result["anyOf"] = [_with_placeholders(m, placeholders) for m in shape["anyOf"]]
    return result


def _model_schema(model: ir.ModelDef, placeholders: Mapping[str, str]) -> ir.Shape:
    properties = {
        f"field{number}": _with_placeholders(field.shape, placeholders)
        for number, field in enumerate(model.fields)
    }
    # Every field is called required, so that its hint comes back with no `| None`.
    return {"type": "object", "properties": properties, "required": list(properties)}


def _model_context(
    model: ir.ModelDef, rule: str | None, aliases: Mapping[str, ir.Shape]
) -> dict[str, Any]:
    """The variables of the template for one class."""
    attributes = names.field_attributes(model)
    has_renamed_field = any(key != attribute for key, attribute in attributes.items())
    scope = NameScope(names.RESERVED_FOR_FIELDS.union(attributes.values()))
    return {
        "base": (
            "GuardedModel" if rule or model.since or has_renamed_field else "WireModel"
        ),
        "doc": docstring(model.doc, 4),
        "closed": model.closed,
        "rule": rule,
        "since": repr(model.since) if model.since else "",
        "texts": [
            (scope.claim(snake_case(name)), repr(tuple(path)))
            for name, path in model.joined_texts.items()
            if snake_case(name) not in attributes.values()  # A real field comes first.
        ],
        "field_details": [
            _field_context(f, attributes[f.key], aliases) for f in model.fields
        ],
    }


def _field_context(
    field: ir.FieldDef, attribute: str, aliases: Mapping[str, ir.Shape]
) -> dict[str, Any]:
    if not field.required:
        default = repr(field.default)
    else:
        default = "FIXED" if len(field.shape.get("enum", ())) == 1 else ""
    return {
        "attribute": attribute,
        "alias": repr(field.key) if field.key != attribute else "",
        "omittable": default == "None" and not shapes.admits_null(field.shape, aliases),
        "default": default,
        "doc": docstring(field.doc, 4),
    }


def _alias_context(alias: ir.AliasDef, rule: str | None) -> dict[str, Any]:
    """The variables of the template for one alias."""
    markers = []
    if shapes.TAG_KEYWORD in alias.shape:
        markers.append(f"Tagged({alias.shape[shapes.TAG_KEYWORD]!r})")
    if rule:
        markers.append(f"Checked(_checks.{rule})")
    return {"markers": markers, "doc": "" if alias.root_model else docstring(alias.doc)}


def _run_generator(schema: object, contexts: defaultdict[str, dict[str, Any]]) -> str:
    target = PythonVersion.PY_311
    classes = get_data_model_types(
        DataModelType.PydanticV2BaseModel, target, use_type_alias=True
    )
    with (
        as_file(files("uhpkit_templates")) as templates,
        # Its advice is about its own flags, and about pydantic older than we allow.
        warnings.catch_warnings(action="ignore"),
    ):
        parser = JsonSchemaParser(
            json.dumps(schema),
            data_model_type=classes.data_model,
            data_model_root_type=classes.root_model,
            data_model_field_type=classes.field_model,
            data_type_manager_type=classes.data_type_manager,
            target_python_version=target,
            custom_template_dir=templates / "models",
            extra_template_data=contexts,
            formatters=[],
            enum_field_as_literal=LiteralType.All,
            strict_types=[StrictTypes.int, StrictTypes.float],
            field_constraints=True,
            keep_self_referencing_array_items=True,
            skip_root_model=True,
            use_annotated=True,
            use_standard_collections=True,
            use_type_alias=True,
            use_union_operator=True,
        )
        source = parser.parse(with_import=False, format_=False)
    assert isinstance(source, str), "names without dots give a single module"
    return source
