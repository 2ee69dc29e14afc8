"""Writes the OpenAPI document of uhpkit's own server as a module, for `/openapi.json`.

The runtime may not import the generator, so it reads this module and cuts it down.
"""

import json
from collections.abc import Iterator
from typing import Any

from uhpkit_gen import export
from uhpkit_gen.bundle import API_FOLDER, Bundle
from uhpkit_gen.openapi import loading
from uhpkit_gen.python.output import with_headers

MANAGEMENT_FOLDER = API_FOLDER.with_name("uhpkit_management")
# With it, no schema that a later version of UHP brings can have the name of one of ours.
_PREFIX = "Uhpkit"


def files(bundle: Bundle) -> dict[str, str]:
    """Return the files to add to the package in `MANAGEMENT_FOLDER`."""
    return with_headers({"openapi.py": _module_text(bundle)})


def _module_text(bundle: Bundle) -> str:
    """Return a module with the JSON of the newest UHP, and of the routes in `/uhpkit/v1`."""
    document = bundle.load(bundle.versions()[-1])
    routes = loading.load(bundle.root / "management" / "routes.yaml").data
    document.data.setdefault("tags", []).extend(routes["tags"])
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
        text = json.dumps(schema).replace("#/$defs/", f"#/components/schemas/{_PREFIX}")
        schemas[_PREFIX + name] = json.loads(text)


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
