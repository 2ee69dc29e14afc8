"""The versions, overlays and plugin schemas that ship with uhpkit."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from uhpkit_gen import loading, overlays
from uhpkit_gen.documents import Document
from uhpkit_gen.problems import SpecError

UHP = "uhp"
AGENT_PLUGINS = "agent_plugins"
FACTS = "openapi.json"
SOURCES = "sources.json"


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
        """A bundled version with its overlays, all of which must apply."""
        document = self.facts(version)
        self.complete(document, must_match=True)
        return document

    def complete(self, document: Document, *, must_match: bool) -> None:
        for overlay in self._overlays_for(version_of(document)):
            overlays.apply(overlay, document, must_match=must_match)

    def _overlays_for(self, version: str) -> Iterator[Document]:
        """An overlay holds from its folder's date, up to any `x-until` of its own."""
        folders = _names(self.root / "overlays")
        if version not in (known := [*folders, *self.versions()]):
            version = max(known)
        for date in [each for each in folders if each <= version]:
            for name in _names(self.root / "overlays" / date):
                if (date, name) not in self._overlays:
                    file = self.root / "overlays" / date / name
                    self._overlays[date, name] = loading.load(file)
                overlay = self._overlays[date, name]
                if version <= overlay.root.get("x-until", version):
                    yield overlay

    def plugin_schemas(self) -> tuple[Document, Document]:
        folder = self.root / AGENT_PLUGINS / self.versions(AGENT_PLUGINS)[-1]
        return (
            loading.load(folder / "plugin.schema.json"),
            loading.load(folder / "mcp.schema.json"),
        )
