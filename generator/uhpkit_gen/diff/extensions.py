"""Compares the `x-uhp-` extensions that change how a generated server or client behaves.

The others only name things in Python, so `annotations` reports them.
"""

from collections.abc import Iterator, Mapping

from uhpkit_gen.diff.changes import BREAKING, HARMLESS, Location, SpecChange
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.structure import NodeKind

_ERRORS = "x-uhp-errors"
# Each turns something on, so that adding it is harmless, and any other change is not.
_SWITCHES: Mapping[NodeKind, tuple[str, ...]] = {
    "document": ("x-uhp-classes", "x-uhp-default-version"),
    "parameter": ("x-uhp-slashes",),
    "operation": (
        *("x-uhp-class", "x-uhp-capability", "x-uhp-optional", "x-uhp-refusal"),
        *("x-uhp-discovery", "x-uhp-stream-flag", "x-uhp-event-id"),
        *("x-uhp-null-is-absent", "x-uhp-invalid-body"),
    ),
}


def is_compared(kind: NodeKind, key: str) -> bool:
    """Whether this module reports the changes to a key."""
    return key in _SWITCHES.get(kind, ()) or (kind, key) == ("document", _ERRORS)


def compare(
    kind: NodeKind, old: Node, new: Node, where: Location
) -> Iterator[SpecChange]:
    """Compare the extensions of an operation, a parameter or a whole document."""
    for key in _SWITCHES.get(kind, ()):
        was, now = old.get(key), new.get(key)
        if now and not was:
            yield where.change(HARMLESS, f"{key!r} is added")
        elif was and was != now:
            yield where.change(
                BREAKING, f"{key!r} {'changes' if now else 'is removed'}"
            )


def compare_error_codes(old: Document, new: Document) -> Iterator[SpecChange]:
    """Compare the codes that have an exception class."""
    before, after = (dict((each.root / _ERRORS).members()) for each in (old, new))
    for code in before | after:
        where = Location("Errors", f"error code {code}")
        if code not in before:
            yield where.change(HARMLESS, "the error code is added")
        elif code not in after:
            yield where.change(BREAKING, "the error code is removed")
        else:
            for key, usual in {"status": None, "type": None, "retry": "never"}.items():
                was, now = before[code].get(key, usual), after[code].get(key, usual)
                if was != now:
                    yield where.change(
                        BREAKING, f"its {key} changes from {was} to {now}"
                    )
            if before[code].get("doc") != after[code].get("doc"):
                yield where.editorial("'doc' changes")
