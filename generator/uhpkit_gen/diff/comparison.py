"""Compares two whole documents: their operations, then their schemas, then their prose."""

from collections.abc import Iterator

from uhpkit_gen.bundle import Bundle
from uhpkit_gen.diff import (
    annotations,
    equivalence,
    extensions,
    operations,
    preconditions,
    servers,
)
from uhpkit_gen.diff.changes import BREAKING, HARMLESS, SEVERITIES, Location, SpecChange
from uhpkit_gen.diff.generated_names import GeneratedNames
from uhpkit_gen.diff.schemas import SchemaComparer
from uhpkit_gen.diff.tags import TagComparer
from uhpkit_gen.ir.identifiers import class_name
from uhpkit_gen.openapi import circular_unions, refinement, structure, validation
from uhpkit_gen.openapi.documents import Document


def compare_documents(
    old: Document, new: Document, overlays_from: Bundle | None
) -> list[SpecChange]:
    """List the changes from one document to another, the most severe first.

    `overlays_from` has the overlays that give UHP its Python names, unless they are applied.
    """
    if old.is_openapi != new.is_openapi:
        raise new.root.error(f"cannot be compared with {old.name}: only one is OpenAPI")
    try:
        for document in (old, new):
            circular_unions.untangle(document)
            validation.validate_schemas(document)
            preconditions.check(document)
            refinement.complete_unions(document)
        changes = list(_changes(old, new, GeneratedNames(overlays_from, new)))
    except (AttributeError, LookupError, TypeError, ValueError):
        # An invalid document can often be compared, so only a failure is explained.
        for document in (old, new):
            validation.validate(document)
        raise
    return sorted(changes, key=lambda each: SEVERITIES.index(each.severity))


def _changes(
    old: Document, new: Document, names: GeneratedNames
) -> Iterator[SpecChange]:
    schemas = SchemaComparer(names, TagComparer(old, new))
    if new.is_openapi:
        yield from servers.compare_base_paths(old, new)
        yield from operations.OperationComparer(names, schemas).compare(old, new)
        yield from extensions.compare_error_codes(old, new)
        where = Location("Document", "#")
        yield from extensions.compare("document", old.root, new.root, where)
    else:
        schemas.enqueue([old.root], [new.root], Location("Schemas", "#"))
    schemas.run()
    yield from _named_schema_changes(old, new, names, schemas)
    yield from schemas.changes.values()
    yield from annotations.compare(old, new, schemas.locations)


def _named_schema_changes(
    old: Document, new: Document, names: GeneratedNames, schemas: SchemaComparer
) -> Iterator[SpecChange]:
    """Report names that come and go, and compare the schemas that no operation uses."""
    before, after = structure.named_schemas(old), structure.named_schemas(new)
    added = [node for name, node in after.items() if name not in before]
    referenced = {s.target().path for s in structure.schemas(old) if "$ref" in s}
    either = before | after
    # One whose side is known goes first, and passes it on to those that it uses.
    for name in sorted(either, key=lambda name: not names.declared_side(either[name])):
        node = either[name]
        python = names.of_schema([node]) or f"models.{class_name(name)}"
        where = Location("Schemas", name, python=python)
        if name not in before:
            yield where.change(HARMLESS, "the schema is added")
        elif name in after:
            schemas.compare_if_unused(before[name], node, where)
        elif node.path in referenced:  # Whatever referred to it has been compared.
            yield where.editorial("the schema no longer has this name")
        elif any(equivalence.are_alike(node, each) for each in added):
            yield where.editorial("the schema is renamed")
        else:
            yield where.change(BREAKING, "the schema is removed")
