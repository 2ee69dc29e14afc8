"""Renders a new server project, and puts it in a folder that holds no work."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import jinja2

from uhpkit_gen.problems import SpecError
from uhpkit_gen.scaffold_origins import Origin

BARE = "bare"
HARNESSES = ("python", "command", "acp")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("uhpkit_templates", "scaffold"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_NOT_WORK = {".git", ".venv", ".DS_Store"}


def render(
    variant: str, package: str, origin: Origin, version: str | None = None
) -> dict[str, str]:
    """A project's files by path. `variant` is one of `HARNESSES`, or `BARE`."""
    layers = {"common", BARE} if variant == BARE else {"common", "hosted", variant}
    context = {
        "variant": variant,
        "package": package,
        "project": package.replace("_", "-"),
        "origin": origin,
        "spawns": variant in ("command", "acp"),
        "regenerate": _regenerating_command(package, version),
    }
    files = {
        _destination(name, package): _TEMPLATES.get_template(name).render(context)
        for name in _TEMPLATES.list_templates(extensions=["jinja"])
        if name.partition("/")[0] in layers
    }
    return files | _generated(package, version) if variant == BARE else files


def _destination(template: str, package: str) -> str:
    path = template.partition("/")[2].removesuffix(".jinja")
    # Under their real names, dot files would act on this repository and on its build.
    return re.sub(r"^dot-", ".", path).replace("src/package/", f"src/{package}/")


def _api_folder(package: str) -> str:
    return f"src/{package}/api"


def _regenerating_command(package: str, version: str | None) -> str:
    source = f" --protocol-version {version}" if version else ""
    return f"uhpkit generate{source} --out {_api_folder(package)}"


def _generated(package: str, version: str | None) -> dict[str, str]:
    # The other variants start a second sooner without these.
    from uhpkit_gen import pipeline
    from uhpkit_gen.bundle import Bundle

    bundle = Bundle.current()
    versions = bundle.versions() if version is None else [version]
    files = pipeline.generate_bundled(bundle, versions)
    return {f"{_api_folder(package)}/{name}": text for name, text in files.items()}


def check_vacant(folder: Path) -> None:
    present = {each.name for each in folder.iterdir()} if folder.exists() else set()
    if work := present - _NOT_WORK:
        message = f"already holds {min(work)}; name a new or empty folder"
        raise SpecError(folder, None, message)


def write(files: Mapping[str, str], folder: Path) -> None:
    """Create every file, or else leave nothing behind. None is ever replaced."""
    with ExitStack() as undo:
        for name, text in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                undo.callback(path.unlink)
                file.write(text)
        undo.pop_all()
