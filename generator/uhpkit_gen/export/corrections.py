"""Corrects the flaws that our generator passes over, and that other tools would refuse."""

from dataclasses import replace

from uhpkit_gen.openapi import analysis, standalone, structure, validation
from uhpkit_gen.openapi.documents import Document, Node

_REMAINS = "the export is not valid OpenAPI until this is corrected"


def correct(document: Document) -> None:
    """Change a document that has passed validation, and warn of each flaw that stays."""
    for kind, node in list(structure.walk(document)):
        if kind == "schema" and "default" in node:
            _remove_broken_default(node)
        elif kind == "media" and "itemSchema" in node:
            # FastAPI writes this keyword of OpenAPI 3.2 under 3.1.
            document.data["openapi"] = max(document.data["openapi"], "3.2.0")
        elif kind in ("path", "operation") and "parameters" in node:
            listed = (node / "parameters").elements()
            distinct = {structure.parameter_key(each): each.value for each in listed}
            node.value["parameters"] = list(distinct.values())
    if document.violations:
        _warn_of_remaining_flaws(document)


def _remove_broken_default(schema: Node) -> None:
    if standalone.accepts(schema, schema.get("default")):
        return
    default = schema / "default"
    # Without it, a package would start to use the one that it hides.
    if any("default" in part for part in analysis.all_of(schema)[1:]):
        default.warn(f"{_REMAINS}: this default breaks its schema")
    else:
        default.warn("this default breaks its schema, and is left out")
        del schema.value["default"]


def _warn_of_remaining_flaws(document: Document) -> None:
    corrected = document.copy()
    validation.find_errors(corrected)
    document.warnings += [
        replace(each, message=f"{_REMAINS}: {each.message}")
        for each in corrected.warnings
        if each in corrected.violations
    ]
