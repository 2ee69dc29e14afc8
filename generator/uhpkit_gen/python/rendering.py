"""Renders the files of a package in memory.

Each function returns texts by file name, with the support modules that they import.
"""

from collections.abc import Collection, Mapping, Sequence

import jinja2

from uhpkit_gen import ir
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.python import inputs, names, source, support
from uhpkit_gen.python.api import SUPPORT_ERRORS, PythonApi
from uhpkit_gen.python.constraints import RuleCompiler
from uhpkit_gen.python.formatting import format_module
from uhpkit_gen.python.models import ModelModule
from uhpkit_gen.python.typed_dicts import TypedDictModule

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("uhpkit_templates", "package"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "py": repr,
    "docstring": source.docstring,
    "shape": inputs.shape_source,
}

_SUPPORT_SCHEMAS = ["Discovery", "ErrorEnvelope"]
# What the API's modules may import. Each imports only the names that it uses.
_API_IMPORTS = {
    "abc": ["abstractmethod"],
    "collections.abc": [
        "AsyncIterator",
        "Callable",
        "Collection",
        "Iterator",
        "Mapping",
        "Sequence",
    ],
    "contextlib": ["AbstractAsyncContextManager", "AbstractContextManager"],
    "dataclasses": ["dataclass", "field"],
    "os": ["PathLike"],
    "typing": ["Any", "Literal", "Protocol"],
    "starlette.applications": ["Starlette"],
    "starlette.requests": ["Request"],
    "starlette.responses": ["Response"],
    "starlette.types": ["Lifespan"],
    ".": ["_checks", "_operations", "errors", "models"],
    "._support": ["host_routes", "openapi_merging"],
    "._support.api": [
        "ApiDescription",
        "RequestBody",
        "JsonCodec",
        "Operation",
        "RequestParameter",
        "Upload",
        "Multipart",
        "SecurityScheme",
        "Shape",
        "UrlEncodedForm",
    ],
    "._support.authentication": ["Authenticate", "Grant"],
    "._support.calling": ["AsyncBaseClient", "BaseClient"],
    "._support.json_events": ["JsonEventsReply"],
    "._support.json_lines": ["JsonLinesReply"],
    "._support.receiving": ["AsyncByteStream", "ByteStream"],
    "._support.refusals": ["ErrorBody"],
    "._support.reply_forms": [
        "Bytes",
        "BytesReply",
        "EmptyReply",
        "JsonReply",
        "Redirect",
        "RedirectReply",
    ],
    "._support.unsafe_calls": ["SentCall"],
    "._support.whole_events": ["WholeEventsReply"],
    "._support.decoding": ["RequestLimits"],
    "._support.multipart_reading": ["MultipartReader"],
    "._support.one_way": ["OneWay"],
    "._support.replying": ["Download", "RecordedEvents", "RecordedJson"],
    "._support.serving": [
        "ApiRoute",
        "Call",
        "Handler",
        "not_served",
        "unimplemented",
    ],
}
_SERVER_EXPORTS = (
    "Call",
    "Download",
    "EventStreamResponse",
    "Grant",
    "RecordedEvents",
    "RecordedJson",
    "RequestLimits",
    "Services",
    "Upload",
)


def model_files(
    document: Document, types: ir.TypeDefs, rules: RuleCompiler
) -> dict[str, str]:
    """Render the types of a document, and their rules after any that `rules` has."""
    rule_names = {
        each.name: rules.define(each.name, document, each.residual)
        for each in types.declarations
    }
    package = {}
    if rules.definitions:
        package["_checks.py"] = _render_module(
            "checks",
            "The constraints that type hints cannot state.",
            {"._support": ["rules"]},
            checks=rules,
        )
    package["typed_dicts.py"] = _render_module(
        "typed_dicts",
        "The messages as plain dicts with wire keys. Nothing checks them at run time.",
        {},
        module=TypedDictModule(types),
    )
    doc = "The messages, exactly as they are on the wire."
    roots = [alias for alias in types.aliases if alias.root_model]
    module = ModelModule(types, rule_names)
    package["models.py"] = _render_module(
        "models",
        doc,
        {**names.MODEL_IMPORTS, ".": ["_checks"]},
        quoted_hints=module.quoted_hints,
        module=module,
        roots=roots,
    )
    if types.renamed:
        # A second module, which imports nothing else, can give them their own names.
        package["_models.py"] = package["models.py"]
        declared = [each.name for each in types.declarations]
        declared += [each.root_model for each in roots if each.root_model]
        package["models.py"] = _render_module(
            "renamed", doc, {".": ["_models"]}, declared=declared, renamed=types.renamed
        )
    return package | support.imported_by(package)


def package_files(title: str) -> dict[str, str]:
    """Render the files that make a folder a typed package."""
    return {"__init__.py": f"{source.docstring(title)}\n", "py.typed": ""}


def api_files(api: PythonApi) -> dict[str, str]:
    """Render the errors, the table of operations, the server and the client."""
    exports = list(_SERVER_EXPORTS)
    if api.has_redirects:
        exports.append("Redirect")
    for service in api.services:
        exports += [f"{service.name}Api", f"Unimplemented{service.name}"]
    package = {}
    package["errors.py"] = _render_module(
        "errors",
        "Everything that this package raises, with a class for each error code.",
        {"._support.failures": SUPPORT_ERRORS},
        api=api,
        fixed=SUPPORT_ERRORS,
    )
    doc = "The table of operations that the client and the server follow."
    package["_operations.py"] = _render_module("operations", doc, _API_IMPORTS, api=api)
    doc = "An interface for each group of operations, and the app that serves them."
    package["server.py"] = _render_module(
        "server", doc, _API_IMPORTS, api=api, exports=sorted(exports)
    )
    doc = "Every operation, for blocking and for asynchronous code."
    package["client.py"] = _render_module("client", doc, _API_IMPORTS, api=api)
    return package | support.imported_by(package)


def support_schema_files(uhp_schemas: Collection[str]) -> dict[str, str]:
    """Render the types of what the support modules write. Outside UHP they are any dict."""
    declared = [name for name in _SUPPORT_SCHEMAS if name in uhp_schemas]
    module = _render_module(
        "schemas",
        "The types of the replies that the server writes without a service.",
        {"typing": ["Any", "TypeAlias"], "..typed_dicts": declared},
        names=_SUPPORT_SCHEMAS,
        declared=declared,
    )
    return {"_support/schemas.py": module}


def plugin_files(schemas: Sequence[tuple[Document, Document]]) -> dict[str, str]:
    """Render the validators for the two files of an Agent Plugins package, in each version."""
    rules = RuleCompiler(prefix="_")
    versions = []
    for number, (manifest, mcp) in enumerate(schemas, 1):
        server = mcp.root / "properties" / "mcpServers" / "additionalProperties"
        suffix = f"_{number}" if number > 1 else ""
        versions.append(
            {
                "manifest_id": manifest.data["$id"],
                "mcp_id": mcp.data["$id"],
                "manifest": rules.define_node(f"manifest{suffix}", manifest.root),
                "server": rules.define_node(f"server{suffix}", server.resolved()),
                "mcp": rules.define_node(f"mcp{suffix}", mcp.root),
            }
        )
    module = _render_module(
        "plugins",
        "Validators for the files of an Agent Plugins package. Standard library only.",
        {"._support": ["rules"], "._support.rules": ["Fault"]},
        versions=versions,
        checks=rules,
    )
    package = {"plugins.py": module}
    return package | support.imported_by(package)


def _render_module(
    template: str,
    doc: str,
    importable: Mapping[str, Sequence[str]],
    *,
    quoted_hints: Sequence[str] = (),
    **context: object,
) -> str:
    """Fill a template, and put its docstring and the imports that it needs on top.

    `quoted_hints` are those that it writes as strings, whose names it needs too.
    """
    body = _TEMPLATES.get_template(f"{template}.py.jinja").render(context).strip()
    used = source.used_names("\n".join([body, *quoted_hints]))
    imports = source.imports(used, importable)
    return format_module(f"{source.docstring(doc)}\n\n{imports}\n\n{body}\n")
