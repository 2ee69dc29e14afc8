"""Compares two documents by what they mean to generated code, for `uhpkit spec diff`.

`comparison` walks the documents, and hands `operations`, `schemas` and `annotations`
their parts. Where the generator has a function that reads a keyword, they call it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uhpkit_gen.bundle import Bundle
from uhpkit_gen.diff.changes import SEVERITIES, Severity, SpecChange
from uhpkit_gen.diff.comparison import compare_documents
from uhpkit_gen.diff.inputs import load_pair
from uhpkit_gen.errors import Problem

__all__ = ["SEVERITIES", "Report", "Severity", "SpecChange", "compare"]


class Report(NamedTuple):
    """What a comparison found."""

    changes: list[SpecChange]
    """The most severe first."""
    warnings: list[Problem]
    """About the overlays."""


def compare(
    old: Path | str,
    new: Path | str,
    overlays: Sequence[Path] = (),
    ref_root: Path | None = None,
) -> Report:
    """Compare two files or bundled versions, with any overlays applied to both."""
    bundle = Bundle.current()
    pair = load_pair(bundle, old, new, overlays, ref_root)
    changes = compare_documents(
        pair.old, pair.new, None if pair.is_overlaid else bundle
    )
    return Report(changes, pair.warnings)
