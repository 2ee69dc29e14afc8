"""Runs the generator's stages in order, from what a user names to the files of a package."""

from collections.abc import Sequence
from pathlib import Path

from uhpkit_gen.bundle import API_FOLDER, SPEC_FOLDER, Bundle, find_checkout, is_uhp
from uhpkit_gen.ir.api import describe_api
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.python import names, rendering
from uhpkit_gen.python.api import build_api
from uhpkit_gen.python.constraints import RuleCompiler
from uhpkit_gen.python.output import GeneratedPackage, with_headers

__all__ = ["GeneratedPackage", "generate", "generate_own_packages"]

# The types of the server's /openai/v1, which only uhpkit's own checkout generates.
_OPENAI_SPEC = SPEC_FOLDER / "openai" / "replies.schema.yaml"
_OPENAI_FOLDER = Path("generated", "uhpkit_openai")


def generate(
    folder: Path,
    source: Path | str | None = None,
    overlays: Sequence[Path] = (),
    bundle: Bundle | None = None,
) -> GeneratedPackage:
    """Render a package for `folder`, and write nothing yet.

    `source` is a file or a bundled version. With none, it serves every bundled version.
    """
    bundle = bundle or Bundle.current()
    older_versions: list[str] = []
    if source is None:
        *older_versions, source = bundle.versions()
    document = bundle.load(source, overlays)
    older = [bundle.overlaid(version) for version in older_versions]
    try:
        files = _render(bundle, document, older)
    except RecursionError:
        message = "its schemas refer to each other in too long a chain; shorten it"
        raise document.root.error(message) from None
    return GeneratedPackage(folder, with_headers(files), document.warnings)


def generate_own_packages() -> list[GeneratedPackage]:
    """Render uhpkit's own packages if we are in its checkout, and otherwise none."""
    checkout = find_checkout()
    if checkout is None:
        return []
    return [
        generate(checkout / API_FOLDER),
        generate(checkout / _OPENAI_FOLDER, checkout / _OPENAI_SPEC),
    ]


def _render(
    bundle: Bundle, document: Document, older: Sequence[Document]
) -> dict[str, str]:
    lowering = TypeLowering(document, older, names.RESERVED_FOR_TYPES)
    rules = RuleCompiler()
    if document.is_openapi:
        api = describe_api(document, older, lowering)
        title = f"{document.data['info']['title']} {api.history.versions[-1]}."
        uhp_schemas = structure.named_schemas(document) if is_uhp(document) else {}
        files = rendering.api_files(build_api(api, rules))
        files |= rendering.support_schema_files(uhp_schemas)
        files |= rendering.plugin_files(*bundle.plugin_schemas())
    else:
        title = document.root.get("title") or "Models generated from a JSON Schema."
        files = {}
    files |= rendering.model_files(document, lowering.finish(), rules)
    return files | rendering.package_files(title)
