"""Compares two documents by meaning. They are compared as published, without overlays."""

from collections.abc import Iterator

from uhpkit_gen import facts, names, structure, validation
from uhpkit_gen.bundle import Bundle
from uhpkit_gen.diff import forms, remarks, soundness
from uhpkit_gen.diff.changes import BREAKING, HARMLESS, SEVERITIES, Change, Place
from uhpkit_gen.diff.naming import Names
from uhpkit_gen.diff.operations import Operations
from uhpkit_gen.diff.schemas import Schemas
from uhpkit_gen.documents import Document, Steps


def without_prose(document: Document) -> Document:
    soundness.check(document)
    return Document(document.name, facts.wire_facts(document), document.find_line)


def compare(bundle: Bundle, old: Document, new: Document) -> list[Change]:
    if old.is_openapi != new.is_openapi:
        raise new.root.error(f"cannot be compared with {old.name}: only one is OpenAPI")
    try:
        for document in (old, new):
            soundness.check(document)
            validation.validate_schemas(document)
        found = list(_changes(Names(bundle, new), old, new))
    except (AttributeError, LookupError, TypeError, ValueError):
        # Whole validation takes long to load, so it runs only to explain a failure.
        for document in (old, new):
            validation.validate(document)
        raise
    return sorted(found, key=lambda each: SEVERITIES.index(each.severity))


def _changes(python: Names, old: Document, new: Document) -> Iterator[Change]:
    schemas = Schemas(python)
    if new.is_openapi:
        yield from Operations(python, schemas).compare(old, new)
        if old.root.get("webhooks") != new.root.get("webhooks"):
            place = Place("Document", "#/webhooks")
            yield place.change(BREAKING, "they change, with an unknown effect")
    else:
        schemas.add([old.root], [new.root], Place("Schemas", "#"))
    schemas.run()
    before, after = structure.named_schemas(old), structure.named_schemas(new)
    in_use = _referenced(old)
    # One whose side is known goes first, and passes it on to those that it uses.
    by_side = sorted((before | after).items(), key=lambda e: not python.side(e[1]))
    for name, node in by_side:
        known = python.of_schema([node]) or f"models.{names.class_name(name)}"
        place = Place("Schemas", name, python=known)
        if name not in before:
            yield place.change(HARMLESS, "the schema is added")
        elif name in after:
            schemas.guess(before[name], node, place)
        elif node.path in in_use:  # Whatever referred to it has been compared.
            yield place.change(None, "the schema no longer has this name")
        else:
            renamed = any(forms.same(node, after[n]) for n in after.keys() - before)
            effect, verb = (None, "renamed") if renamed else (BREAKING, "removed")
            yield place.change(effect, f"the schema is {verb}")
    yield from schemas.changes.values()
    yield from remarks.compare(old, new, schemas.places)


def _referenced(document: Document) -> set[Steps]:
    found = structure.walk(document)
    return {n.target().path for kind, n in found if kind == "schema" and "$ref" in n}
