"""Renders the files of a package, in memory."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

import black
import jinja2
from black.mode import TargetVersion

from uhpkit_gen import api, ir, models, shapes, text
from uhpkit_gen.bundle import is_uhp
from uhpkit_gen.checks import Checks
from uhpkit_gen.documents import Document
from uhpkit_gen.typed_dicts import TypedDictModule

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("uhpkit_templates", "package"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"py": repr, "docstring": text.docstring}
_MODE = black.Mode(target_versions={TargetVersion.PY311})

_MODEL_SUPPORT = ("__init__.py", "rules.py", "wire.py")
_SUPPORT_SCHEMAS = ("Discovery", "ErrorEnvelope")
_HINT_IMPORTS = {
    "collections.abc": (
        "AsyncIterator",
        "Collection",
        "Iterator",
        "Mapping",
        "Sequence",
    ),
    "typing": ("Any", "Literal", "Protocol"),
    ".": ("_checks", "_operations", "errors", "models"),
}


def _module(
    template: str, doc: str, imports: Mapping[str, Sequence[str]], **context: object
) -> str:
    body = _TEMPLATES.get_template(f"{template}.py.jinja").render(context)
    source = f"{text.docstring(doc)}\n\n{text.imports(body, imports)}\n\n{body}\n"
    return black.format_str(source, mode=_MODE)


def _support(wanted: Sequence[str] | None) -> Iterator[tuple[str, str]]:
    for file in (files("uhpkit_templates") / "support").iterdir():
        if file.name.endswith(".py") and (wanted is None or file.name in wanted):
            yield f"_support/{file.name}", file.read_text(encoding="utf-8")


def model_files(title: str, types: ir.Types, checks: Checks) -> dict[str, str]:
    package = dict(_support(_MODEL_SUPPORT))
    package["__init__.py"] = f"{text.docstring(title)}\n"
    package["py.typed"] = ""
    package["_checks.py"] = _module(
        "checks",
        "The constraints that type hints cannot state.",
        {"._support": ["rules"]},
        checks=checks,
    )
    package["typed_dicts.py"] = _module(
        "typed_dicts",
        "The messages as plain dicts with wire keys. Nothing checks them at run time.",
        {},
        module=TypedDictModule(types),
    )
    doc = "The messages, exactly as they are on the wire."
    roots = [d for d in types.declarations if isinstance(d, ir.Alias) and d.root]
    package["_models.py" if types.renamed else "models.py"] = _module(
        "models",
        doc,
        {**shapes.IMPORTS, ".": ["_checks"]},
        declarations=models.render(types),
        roots=roots,
    )
    if types.renamed:
        declared = [each.name for each in types.declarations]
        declared += [each.root for each in roots if each.root]
        package["models.py"] = _module(
            "renamed", doc, {".": ["_models"]}, declared=declared, renamed=types.renamed
        )
    return package


def support_schema_files(document: Document) -> dict[str, str]:
    """The types of what the support modules write. Outside UHP they are any dict."""
    schemas = document.root / "components" / "schemas"
    declared = [
        name for name in _SUPPORT_SCHEMAS if is_uhp(document) and name in schemas
    ]
    source = _module(
        "schemas",
        "The types of the replies that the server writes without a service.",
        {"typing": ["Any", "TypeAlias"], "..typed_dicts": declared},
        names=list(_SUPPORT_SCHEMAS),
        declared=declared,
    )
    return {"_support/schemas.py": source}


def api_files(described: ir.Api) -> dict[str, str]:
    package = dict(_support(None))
    package["errors.py"] = _module(
        "errors",
        "Everything that this package raises, with a class for each error code.",
        {"._support.failures": api.FIXED_ERRORS},
        api=described,
        fixed=api.FIXED_ERRORS,
    )
    descriptions = (
        "ApiDescription",
        "JsonCodec",
        "Operation",
        "RequestBody",
        "RequestParameter",
        "SuccessReply",
    )
    package["_operations.py"] = _module(
        "operations",
        "The table of operations that the client and the server follow.",
        {**_HINT_IMPORTS, "._support.api": descriptions},
        api=described,
    )
    exports = [
        "Call",
        "Download",
        "RecordedEvents",
        "RecordedJson",
        "RequestLimits",
        "Services",
        "Upload",
    ]
    for service in described.services:
        exports += [f"{service.name}Api", f"Unimplemented{service.name}"]
    package["server.py"] = _module(
        "server",
        "An interface for each group of operations, and the app that serves them.",
        {
            **_HINT_IMPORTS,
            "abc": ["abstractmethod"],
            "dataclasses": ["dataclass", "field"],
            "starlette.applications": ["Starlette"],
            "starlette.types": ["Lifespan"],
            "._support.api": ["Operation", "Upload"],
            "._support.decoding": ["RequestLimits"],
            "._support.replying": ["Download", "RecordedEvents", "RecordedJson"],
            "._support.serving": [
                *("ApiRoute", "Authenticate", "Call", "Handler"),
                *("not_served", "unimplemented"),
            ],
        },
        api=described,
        exports=sorted(exports),
    )
    package["client.py"] = _module(
        "client",
        "Every operation, for blocking and for asynchronous code.",
        {
            **_HINT_IMPORTS,
            "contextlib": ["AbstractAsyncContextManager", "AbstractContextManager"],
            "._support.api": ["Upload"],
            "._support.calling": [
                *("AsyncBaseClient", "AsyncByteStream", "BaseClient", "ByteStream")
            ],
        },
        api=described,
    )
    return package


def plugin_files(manifest: Document, mcp: Document) -> dict[str, str]:
    checks = Checks(prefix="_")
    entry = mcp.root / "properties" / "mcpServers" / "additionalProperties"
    source = _module(
        "plugins",
        "Validators for the files of an Agent Plugins package. Standard library only.",
        {"._support": ["rules"], "._support.rules": ["Fault"]},
        manifest_id=manifest.data["$id"],
        mcp_id=mcp.data["$id"],
        manifest=checks.name_of(manifest.root, "manifest"),
        server=checks.name_of(entry.followed(), "server"),
        mcp=checks.name_of(mcp.root, "mcp"),
        checks=checks,
    )
    return {"plugins.py": source}
