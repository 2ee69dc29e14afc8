"""Compares two documents by what they mean to a client, for `uhpkit spec diff`.

They are compared as published, without overlays. `comparison` walks the documents, and
hands `operations`, `schemas` and `annotations` their parts.
"""

from pathlib import Path

from uhpkit_gen.bundle import Bundle
from uhpkit_gen.diff.changes import SEVERITIES, Severity, SpecChange
from uhpkit_gen.diff.comparison import compare_documents
from uhpkit_gen.diff.preconditions import without_prose
from uhpkit_gen.openapi.validation import load_spec

__all__ = ["SEVERITIES", "Severity", "SpecChange", "compare"]


def compare(old: Path | str, new: Path | str) -> list[SpecChange]:
    """List the changes between two files or bundled versions, the most severe first."""
    bundle = Bundle.current()
    documents = [
        load_spec(each) if isinstance(each, Path) else bundle.published(each)
        for each in (old, new)
    ]
    if isinstance(old, str) or isinstance(new, str):
        # A bundled version has no prose to compare.
        documents = [without_prose(each) for each in documents]
    return compare_documents(bundle, *documents)
