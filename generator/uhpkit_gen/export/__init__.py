"""Writes a document with its overlays applied, for other tools: `uhpkit spec export`."""

import os
from collections.abc import Sequence
from pathlib import Path

from uhpkit_gen.bundle import Bundle, is_uhp, version_of
from uhpkit_gen.errors import Problem, SpecError
from uhpkit_gen.export import corrections, extensions, formats
from uhpkit_gen.openapi import exports
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.python.output import replace_files

__all__ = ["export", "prepare"]


def export(
    out: Path,
    source: Path | str | None = None,
    overlays: Sequence[Path] = (),
    ref_root: Path | None = None,
) -> list[Problem]:
    """Write a file or a bundled version, by default the newest, and return any warnings."""
    dump = formats.dumper_for(out)
    bundle = Bundle.current()
    document = bundle.load(source or bundle.versions()[-1], overlays, ref_root=ref_root)
    target = Path(os.path.realpath(out))  # A link is written through, as by a shell.
    inputs = [Path(document.name), *document.other_files, *overlays]
    inputs += [Path(each.name) for each in bundle.overlays_for(version_of(document))]
    if target.exists() and any(target.samefile(each) for each in inputs):
        raise SpecError(out, None, "is read to make the export; choose another --out")
    prepare(document)
    exports.mark(document)
    replace_files({target: dump(document.data)})
    return document.warnings


def prepare(document: Document) -> None:
    """Change a loaded document, in place, to say in standard terms all that it means."""
    extensions.open_enums(document)
    if document.is_openapi:
        corrections.correct(document)
        if is_uhp(document):
            extensions.describe_operations(document)
