"""Gets from what a user names to documents that are complete and valid."""

from collections.abc import Sequence
from pathlib import Path

from uhpkit_gen import loading, overlays, refinement, validation
from uhpkit_gen.bundle import Bundle, is_uhp
from uhpkit_gen.documents import Document


def read_artifact(file: Path) -> Document:
    document = loading.load(file)
    validation.check_format(document)
    return document


def from_file(bundle: Bundle, file: Path, extra: Sequence[Path] = ()) -> Document:
    document = read_artifact(file)
    if is_uhp(document):
        overlays.warn_unmatched(bundle.complete(document), document)
    return finished(document, extra)


def from_version(bundle: Bundle, version: str, extra: Sequence[Path] = ()) -> Document:
    return finished(bundle.completed(version), extra)


def finished(document: Document, extra: Sequence[Path] = ()) -> Document:
    for file in extra:
        overlays.warn_unmatched(overlays.apply(loading.load(file), document), document)
    validation.validate(document)
    refinement.inherit_required_fields(document)
    return document
