"""The versions, overlays and plugin schemas that ship with uhpkit."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from uhpkit_gen import loading, overlays
from uhpkit_gen.documents import Document, Node
from uhpkit_gen.problems import SpecError

UHP = "uhp"
AGENT_PLUGINS = "agent_plugins"
FACTS = "openapi.json"
SOURCES = "sources.json"
UNNEEDED = "unneeded.json"
PLUGIN_SCHEMAS = ("plugin.schema.json", "mcp.schema.json")


def find_checkout() -> Path | None:
    """The uhpkit repository that the current folder is in, if any."""
    here = Path.cwd()
    inside = (p for p in (here, *here.parents) if (p / "spec" / "uhpkit_spec").is_dir())
    return next(inside, None)


def is_uhp(document: Document) -> bool:
    root = document.root
    title = (root / "info").get("title")
    return title == "Unified Harness Protocol" or "/v1/uhp" in root / "paths"


def version_of(document: Document) -> str:
    return str((document.root / "info").get("version"))


def _names(folder: Traversable) -> list[str]:
    found = folder.iterdir() if folder.is_dir() else ()
    return sorted(each.name for each in found if each.name[0] not in "._")


@dataclass
class Bundle:
    root: Traversable
    overlay_root: Traversable | None = None
    _overlays: dict[tuple[str, str], Document] = field(default_factory=dict)

    @classmethod
    def current(cls) -> "Bundle":
        """A checkout works on its own `spec/`, whichever uhpkit is installed."""
        checkout = find_checkout()
        return cls(
            checkout / "spec" / "uhpkit_spec" if checkout else files("uhpkit_spec")
        )

    def versions(self, family: str = UHP) -> list[str]:
        found = _names(self.root / family)
        return sorted(found, key=lambda name: [*map(int, re.findall(r"\d+", name))])

    def sources(self, family: str, version: str) -> dict[str, str]:
        """The SHA-256 of each artifact that a version was taken from."""
        file = self.root / family / version / SOURCES
        return json.loads(file.read_bytes()) if file.is_file() else {}

    def facts(self, version: str) -> Document:
        if version not in (known := self.versions()):
            raise SpecError(
                version,
                None,
                f"is not a bundled version; use one of {', '.join(known)}",
            )
        return loading.load(self.root / UHP / version / FACTS)

    def completed(self, version: str) -> Document:
        """A bundled version with its overlays, which must apply unless noted."""
        document = self.facts(version)
        for action in self.complete(document):
            if (target := action.get("target")) not in self.unneeded(version):
                message = f"the target {target} matches nothing in {version}"
                raise action.error(f"{message}; correct or remove this action")
        return document

    def unneeded(self, version: str) -> list[str]:
        """The overlays' targets that a version was found to lack when it was added."""
        file = self.root / UHP / version / UNNEEDED
        return json.loads(file.read_bytes()) if file.is_file() else []

    def complete(self, document: Document) -> list[Node]:
        """Apply the overlays, and give the actions that match nothing."""
        found = self.overlays_for(version_of(document))
        return [action for each in found for action in overlays.apply(each, document)]

    def overlays_for(self, version: str) -> Iterator[Document]:
        """An overlay holds from its folder's date, up to any `x-until` of its own."""
        root = (self.overlay_root or self.root) / "overlays"
        folders = _names(root)
        if version not in (known := [*folders, *self.versions()]):
            version = max(known)
        for date in [each for each in folders if each <= version]:
            for name in _names(root / date):
                if (date, name) not in self._overlays:
                    self._overlays[date, name] = loading.load(root / date / name)
                overlay = self._overlays[date, name]
                if version <= overlay.root.get("x-until", version):
                    yield overlay

    def plugin_schemas(self) -> tuple[Document, Document]:
        """Of the newest version that has both, as they are added one at a time."""
        folders = [self.root / AGENT_PLUGINS / v for v in self.versions(AGENT_PLUGINS)]
        whole = [f for f in folders if all((f / n).is_file() for n in PLUGIN_SCHEMAS)]
        manifest, mcp = (loading.load(whole[-1] / name) for name in PLUGIN_SCHEMAS)
        return manifest, mcp
