"""JSON as it is stored and sent."""

from pydantic_core import from_json as loads
from pydantic_core import to_json

__all__ = ["dumps", "encodable", "loads"]


def dumps(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null")


def encodable(text: str) -> str:
    """Text without lone surrogates, which file names and broken decoders produce."""
    return text if text.isascii() else text.encode(errors="replace").decode()
