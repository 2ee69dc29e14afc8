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

from uhpkit_gen import ir, shapes
from uhpkit_gen.text import docstring


def render(types: ir.Types) -> str:
    """The classes and aliases in an order that works, without imports."""
    if not types.declarations:
        return ""
    aliases = {d.name: d.shape for d in types.declarations if isinstance(d, ir.Alias)}
    definitions: dict[str, object] = {
        shapes.UNKNOWN_TAG: {
            "x-python-import": {"module": "wire", "name": shapes.UNKNOWN_TAG}
        }
    }
    notes: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    prefix = _unused_prefix(types)
    names = [each.name for each in types.declarations]
    placeholders = {name: f"{prefix}{number}" for number, name in enumerate(names)}
    targets = {name: placeholders[each] for name, each in _targets(types).items()}
    for each in types.declarations:
        placeholder = placeholders[each.name]
        if isinstance(each, ir.Model):
            definitions[placeholder] = _schema(each, targets)
            notes[placeholder] = _model_notes(each, aliases)
        else:
            definitions[placeholder] = _with_placeholders(each.shape, targets)
            notes[placeholder] = _alias_notes(each)
    source = _generate({"$defs": definitions}, notes)
    return re.sub(rf"{prefix}(\d+)", lambda found: names[int(found[1])], source)


def _targets(types: ir.Types) -> dict[str, str]:
    """What a reference to each name is written as.

    It passes over an alias that only renames another type. Where one of those is part of a
    cycle, pydantic takes it for a definition of itself.
    """
    renames = {
        each.name: target
        for each in types.declarations
        if isinstance(each, ir.Alias) and not each.rule
        if (target := shapes.referenced(each.shape)) and target != shapes.UNKNOWN_TAG
    }

    def resolve(name: str) -> str:
        return resolve(renames[name]) if name in renames else name

    return {each.name: resolve(each.name) for each in types.declarations}


def _unused_prefix(types: ir.Types) -> str:
    """One that no text of the document has, so that such text is never replaced."""
    text = repr(types)
    longest = max(map(len, re.findall("Type(x*)", text)), default=0)
    return "Type" + "x" * (longest + 1)


def _with_placeholders(shape: ir.Shape, placeholders: Mapping[str, str]) -> ir.Shape:
    name = shapes.referenced(shape)
    if name:
        return shapes.reference(placeholders.get(name, name))
    result = {key: value for key, value in shape.items() if key != "x-tag"}
    for key in result.keys() & {"items", "additionalProperties"}:
        result[key] = _with_placeholders(shape[key], placeholders)
    if "anyOf" in shape:
        result["anyOf"] = [_with_placeholders(m, placeholders) for m in shape["anyOf"]]
    return result


def _schema(model: ir.Model, placeholders: Mapping[str, str]) -> dict[str, object]:
    properties = {
        f"field{number}": _with_placeholders(field.shape, placeholders)
        for number, field in enumerate(model.fields)
    }
    # Every field is called required, so that its hint comes back with no `| None`.
    return {"type": "object", "properties": properties, "required": list(properties)}


def _model_notes(model: ir.Model, aliases: Mapping[str, ir.Shape]) -> dict[str, Any]:
    is_renamed = any(each.attribute != each.key for each in model.fields)
    is_guarded = model.rule or model.since or is_renamed
    return {
        "base": "GuardedModel" if is_guarded else "WireModel",
        "doc": docstring(model.doc, 4),
        "closed": model.closed,
        "rule": model.rule,
        "since": repr(dict(model.since)) if model.since else "",
        "texts": [(name, repr(steps)) for name, steps in model.texts.items()],
        "notes": [_field_notes(field, aliases) for field in model.fields],
    }


def _field_notes(field: ir.Field, aliases: Mapping[str, ir.Shape]) -> dict[str, Any]:
    if not field.required:
        default = repr(field.default)
    else:
        default = "FIXED" if len(field.shape.get("enum", ())) == 1 else ""
    is_omittable = default == "None" and not shapes.admits_null(field.shape, aliases)
    return {
        "attribute": field.attribute,
        "alias": repr(field.key) if field.key != field.attribute else "",
        "omittable": is_omittable,
        "default": default,
        "doc": docstring(field.doc, 4),
    }


def _alias_notes(alias: ir.Alias) -> dict[str, Any]:
    tags = [f"Tagged({alias.tag!r})"] if alias.tag is not None else []
    rules = [f"Checked(_checks.{alias.rule})"] if alias.rule else []
    doc = "" if alias.root else docstring(alias.doc)
    return {"markers": tags + rules, "doc": doc}


def _generate(schema: object, notes: defaultdict[str, dict[str, Any]]) -> str:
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
            extra_template_data=notes,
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
