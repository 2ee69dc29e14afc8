"""Loads the two documents of a comparison, so that they differ only where their APIs do."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uhpkit_gen.bundle import Bundle
from uhpkit_gen.diff import servers
from uhpkit_gen.diff.preconditions import without_prose
from uhpkit_gen.errors import Problem
from uhpkit_gen.openapi import exports, structure
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.openapi.validation import load_spec


class Pair(NamedTuple):
    """Two documents that are ready to be compared."""

    old: Document
    new: Document
    is_overlaid: bool
    """Whether both have the bundled overlays in them, if they are UHP."""
    warnings: list[Problem]


def load_pair(
    bundle: Bundle,
    old: Path | str,
    new: Path | str,
    overlays: Sequence[Path],
    ref_root: Path | None,
) -> Pair:
    """Load files or bundled versions: as published, or with overlays as `generate` does."""
    before, after = (
        load_spec(each, ref_root) if isinstance(each, Path) else bundle.published(each)
        for each in (old, new)
    )
    is_overlaid = bool(overlays) or any(map(exports.is_export, (before, after)))
    warnings = []
    if is_overlaid:
        previous = before
        before = bundle.load_unchecked(old, overlays, ref_root=ref_root)
        after = bundle.load_unchecked(
            new, overlays, previous=previous, ref_root=ref_root
        )
        files = {str(each) for each in overlays}
        warnings = [w for w in before.warnings + after.warnings if w.file in files]
    if isinstance(old, str) or isinstance(new, str):
        before, after = _as_bundled(before), _as_bundled(after)
    return Pair(before, after, is_overlaid, list(dict.fromkeys(warnings)))


def _as_bundled(document: Document) -> Document:
    """Strip the prose that a bundled version lacks, but keep all that has an effect."""
    stripped = without_prose(document)
    for _, node in structure.walk(document):
        for key, extension in node.members():
            if key.startswith("x-uhp-") and key != "x-uhp-exported":
                stripped.at(node.path).value[key] = extension.value
    servers.keep_first_base_path(document.root / "servers", stripped)
    return stripped
