"""JSON as it is stored and sent."""

from pydantic_core import SchemaSerializer, core_schema
from pydantic_core import from_json as loads

__all__ = ["dumps", "encodable", "loads", "shortened"]

dumps = SchemaSerializer(core_schema.any_schema(), {"ser_json_inf_nan": "null"}).to_json


def encodable(text: str) -> str:
    """Return text without lone surrogates, which file names and broken decoders produce."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def shortened(text: str, max_length: int) -> str:
    """Return text that is encodable, and is cut if it is longer than this."""
    return encodable(text if len(text) <= max_length else text[: max_length - 1] + "…")
