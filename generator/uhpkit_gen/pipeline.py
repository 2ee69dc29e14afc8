"""Runs the generator's stages in order, from what a user names to the files of a package."""

from collections.abc import Collection, Sequence
from pathlib import Path

from uhpkit_gen import own_document
from uhpkit_gen.bundle import API_FOLDER, SPEC_FOLDER, Bundle, find_checkout, is_uhp
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.planning import PackagePlan, plan_package, refusing_long_chains
from uhpkit_gen.python import rendering
from uhpkit_gen.python.output import GeneratedPackage, with_headers

__all__ = ["GeneratedPackage", "generate", "generate_own_packages"]

# The types of the server's routes outside UHP, which only uhpkit's own checkout generates.
_OWN_SCHEMAS = ("openai", "management")


def generate(
    folder: Path,
    source: Path | Collection[str] = (),
    overlays: Sequence[Path] = (),
    bundle: Bundle | None = None,
    *,
    skip_unsupported: bool = False,
    only_models: bool = False,
    ref_root: Path | None = None,
) -> GeneratedPackage:
    """Render a package for `folder`, and write nothing yet.

    `source` is a file, or the bundled versions to serve. With none, it serves them all.
    """
    bundle = bundle or Bundle.current()
    if isinstance(source, Path):
        document, older = bundle.load_unchecked(source, overlays, ref_root=ref_root), []
    else:
        *older_versions, newest = sorted(set(source)) or bundle.versions()
        document = bundle.load_unchecked(newest, overlays)
        older = [bundle.overlaid(version) for version in older_versions]
    plan = plan_package(
        document, older, skip_unsupported=skip_unsupported, only_models=only_models
    )
    with refusing_long_chains(document):
        files = _render(bundle, document, plan)
    return GeneratedPackage(
        folder, with_headers(files), document.warnings, document.unmatched_actions
    )


def generate_own_packages() -> list[GeneratedPackage]:
    """Render uhpkit's own packages if we are in its checkout, and otherwise none."""
    checkout = find_checkout()
    if checkout is None:
        return []
    api = generate(checkout / API_FOLDER)
    own = {
        name: generate(
            checkout / API_FOLDER.with_name(f"uhpkit_{name}"),
            checkout / SPEC_FOLDER / name / "replies.schema.yaml",
        )
        for name in _OWN_SCHEMAS
    }
    own["management"].files.update(own_document.files(Bundle.current()))
    return [api, *own.values()]


def _render(bundle: Bundle, document: Document, plan: PackagePlan) -> dict[str, str]:
    files = {}
    if plan.api:
        uhp_schemas = structure.named_schemas(document) if is_uhp(document) else {}
        files = rendering.api_files(plan.api)
        files |= rendering.support_schema_files(uhp_schemas)
        files |= rendering.plugin_files(bundle.plugin_schemas())
    files |= rendering.model_files(document, plan.types, plan.rules)
    return files | rendering.package_files(_title(document))


def _title(document: Document) -> str:
    if not document.is_openapi:
        return str(document.root.get("title") or "Models generated from a JSON Schema.")
    info = document.root / "info"
    return f"{info.get('title', 'API')} {str(info.get('version', '')).strip()}."
