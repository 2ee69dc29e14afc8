"""Writes the OpenAPI document of uhpkit's own server as a module, for `/openapi.json`.

The runtime may not import the generator, so it reads this module and cuts it down.
"""

import json
from collections.abc import Iterator
from typing import Any

from uhpkit_gen import export
from uhpkit_gen.bundle import Bundle
from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import loading


def module_text(bundle: Bundle) -> str:
    """Return a module with the JSON of the newest UHP, and of the routes in `/uhpkit/v1`."""
    document = bundle.load(bundle.versions()[-1])
    routes = loading.load(bundle.root / "management" / "routes.yaml").data
    document.data["tags"] += routes["tags"]
    document.data["paths"] |= routes["paths"]
    _add_schemas(document.data["components"]["schemas"], bundle)
    export.prepare(document)
    lines = "".join(f"    {line!r}\n" for line in _lines(document.data))
    return (
        '"""The OpenAPI document of all that uhpkit\'s server can serve."""\n\n'
        f"JSON = (\n{lines})\n"
    )


def _add_schemas(schemas: dict[str, Any], bundle: Bundle) -> None:
    own = loading.load(bundle.root / "management" / "replies.schema.yaml")
    for name, schema in own.data["$defs"].items():
        if name in schemas:
            raise SpecError(own.name, None, f"UHP has a schema {name} too; rename ours")
        moved = json.dumps(schema).replace('"#/$defs/', '"#/components/schemas/')
        schemas[name] = json.loads(moved)


def _lines(data: dict[str, Any]) -> Iterator[str]:
    """Yield a document's JSON with a line for each operation and component, for diffs."""
    line = ""
    for piece in _pieces(data, depth=3):
        line += piece
        if piece == ",":
            yield line
            line = ""
    yield line


def _pieces(value: object, depth: int) -> Iterator[str]:
    if not (depth and value and isinstance(value, dict)):
        yield json.dumps(value, separators=(",", ":"))
        return
    for index, (key, member) in enumerate(value.items()):
        yield "," if index else "{"
        yield f"{json.dumps(key)}:"
        yield from _pieces(member, depth - 1)
    yield "}"
