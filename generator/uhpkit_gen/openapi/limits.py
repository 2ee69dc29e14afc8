"""The limits on what is read, which hold for all of a document's files together."""

from dataclasses import dataclass

MAX_BYTES = 8 * 1024 * 1024
MAX_COPIED_VALUES = 100_000
MAX_DEPTH = 64
TOO_DEEP = f"nests deeper than the limit of {MAX_DEPTH}; flatten it with $ref"


@dataclass
class Usage:
    """How much of the limits a document's files have used so far."""

    bytes: int = 0
    copied_values: int = 0
