"""Reads the protocol versions, overlays and plugin schemas that ship with uhpkit."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import (
    circular_unions,
    exports,
    loading,
    overlays,
    refinement,
    validation,
)
from uhpkit_gen.openapi.conflicts import Conflicts, History, OverlayLayer
from uhpkit_gen.openapi.documents import Document, Node

# Folders of a checkout of uhpkit.
SPEC_FOLDER = Path("spec", "uhpkit_spec")
API_FOLDER = Path("generated", "uhpkit_api")

# The bundle has a folder for each standard, and in that a folder for each version.
UHP = "uhp"
AGENT_PLUGINS = "agent_plugins"
OPENAPI_FILE = "openapi.json"
HASHES_FILE = "sources.json"
UNMATCHED_TARGETS_FILE = "unneeded.json"
_PLUGIN_SCHEMA_FILES = ("plugin.schema.json", "mcp.schema.json")


def find_checkout() -> Path | None:
    """Find the uhpkit repository that the current folder is in, if any."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / SPEC_FOLDER).is_dir():
            return folder
    return None


def is_uhp(document: Document) -> bool:
    """Whether a document describes UHP, so that the bundled overlays apply to it."""
    title = (document.root / "info").get("title")
    return title == "Unified Harness Protocol" or "/v1/uhp" in document.root / "paths"


def version_of(document: Document) -> str:
    """The version that a document states, which need not be valid yet."""
    return str((document.root / "info").get("version"))


def apply_user_overlays(
    files: Sequence[Path], document: Document, history: History, conflicts: Conflicts
) -> None:
    """Apply a user's overlays in place, and record the actions that match nothing."""
    if not files:
        return
    document.user_overlays = [loading.load(file) for file in files]
    layer = OverlayLayer(document, history, conflicts, is_bundled=False)
    unmatched = layer.apply(document.user_overlays)
    document.unmatched_actions = overlays.describe_unmatched(unmatched, document)
    document.warnings += document.unmatched_actions


@dataclass
class Bundle:
    """The contents of a `uhpkit_spec` folder."""

    root: Traversable
    overlay_root: Traversable | None = None
    """Another such folder, to take the overlays from."""
    _overlays: dict[tuple[str, str], Document] = field(default_factory=dict)

    @classmethod
    def current(cls) -> "Bundle":
        """The bundle of the checkout that we are in, or else the installed one."""
        checkout = find_checkout()
        return cls(checkout / SPEC_FOLDER if checkout else files("uhpkit_spec"))

    def versions(self, standard: str = UHP) -> list[str]:
        """The versions of a standard, oldest first."""
        names = _list_folder(self.root / standard)
        return sorted(names, key=lambda name: list(map(int, re.findall(r"\d+", name))))

    def hashes(self, standard: str, version: str) -> dict[str, str]:
        """The SHA-256 of each official file that a version was taken from."""
        file = self.root / standard / version / HASHES_FILE
        return json.loads(file.read_bytes()) if file.is_file() else {}

    def unmatched_targets(self, version: str) -> list[str]:
        """The overlays' targets that a version was found to lack when it was added."""
        file = self.root / UHP / version / UNMATCHED_TARGETS_FILE
        return json.loads(file.read_bytes()) if file.is_file() else []

    def published(self, version: str) -> Document:
        """A version of UHP as it was published, but for its prose."""
        known = self.versions()
        if version not in known:
            message = f"is not a bundled version; use one of {', '.join(known)}"
            raise SpecError(version, None, message)
        return loading.load(self.root / UHP / version / OPENAPI_FILE)

    def overlaid(self, version: str) -> Document:
        """A version with its overlays, whose actions must match unless noted not to."""
        document = self.published(version)
        for action in self.apply_overlays(document):
            target = action.get("target")
            if target not in self.unmatched_targets(version):
                message = f"the target {target} matches nothing in {version}"
                raise action.error(f"{message}; correct or remove this action")
        return document

    def load(
        self,
        source: Path | str,
        user_overlays: Sequence[Path] = (),
        *,
        ref_root: Path | None = None,
    ) -> Document:
        """Load a user's file or a bundled version, apply all overlays, and validate it."""
        document = self.load_unchecked(source, user_overlays, ref_root=ref_root)
        validation.validate(document)
        refinement.complete_unions(document)
        return document

    def load_unchecked(
        self,
        source: Path | str,
        user_overlays: Sequence[Path] = (),
        *,
        previous: Document | None = None,
        ref_root: Path | None = None,
    ) -> Document:
        """Load a user's file or a bundled version, and apply all overlays.

        UHP's earlier versions are known. `previous` supplies one for any other document.
        """
        conflicts = Conflicts()
        if isinstance(source, Path):
            document = self._overlaid_file(
                validation.load_spec(source, ref_root), conflicts
            )
            earlier = self._versions_up_to(version_of(document))
        else:
            document = self.overlaid(source)
            earlier = self._versions_up_to(source)[:-1]

        def load_earlier() -> list[Document]:
            if is_uhp(document):
                return [self.overlaid(version) for version in earlier]
            return [previous] if previous else []

        history = History(document, load_earlier)
        apply_user_overlays(user_overlays, document, history, conflicts)
        conflicts.check()
        circular_unions.untangle(document)
        return document

    def _overlaid_file(self, document: Document, conflicts: Conflicts) -> Document:
        """A user's file, with the bundled overlays if it needs them."""
        if exports.is_export(document):
            exports.remove_discriminators(document)
        elif is_uhp(document):
            previous = self.published(self._versions_up_to(version_of(document))[-1])
            unmatched = self.apply_checked_overlays(document, [previous], conflicts)
            document.warnings += overlays.describe_unmatched(unmatched, document)
        return document

    def _versions_up_to(self, version: str) -> list[str]:
        """A version and those before it. All come before one that is not bundled."""
        known = self.versions()
        return known[: known.index(version) + 1] if version in known else known

    def apply_checked_overlays(
        self, document: Document, previous: Sequence[Document], conflicts: Conflicts
    ) -> list[Node]:
        """As `apply_overlays`, for a file that may have more than the `previous` version."""
        history = History(document, lambda: previous)
        layer = OverlayLayer(document, history, conflicts, is_bundled=True)
        return layer.apply(self.overlays_for(version_of(document)))

    def apply_overlays(self, document: Document) -> list[Node]:
        """Apply the bundled overlays in place, and return the actions that match nothing."""
        unmatched = []
        for overlay in self.overlays_for(version_of(document)):
            unmatched += overlays.apply(overlay, document)
        return unmatched

    def overlays_for(self, version: str) -> Iterator[Document]:
        """The overlays for a version. An unknown version gets those of the newest.

        An overlay applies from its folder's date, up to any `x-until` of its own.
        """
        root = (self.overlay_root or self.root) / "overlays"
        dates = _list_folder(root)
        known = dates + self.versions()
        if version not in known:
            version = max(known)
        for date in [each for each in dates if each <= version]:
            for name in _list_folder(root / date):
                if (date, name) not in self._overlays:
                    self._overlays[date, name] = loading.load(root / date / name)
                overlay = self._overlays[date, name]
                if version <= overlay.root.get("x-until", version):
                    yield overlay

    def plugin_schemas(self) -> list[tuple[Document, Document]]:
        """The schemas of `plugin.json` and `mcp.json` in each version, oldest first.

        They are added one at a time, so a version counts only once it has both.
        """
        found = []
        for version in self.versions(AGENT_PLUGINS):
            folder = self.root / AGENT_PLUGINS / version
            manifest, mcp = (folder / name for name in _PLUGIN_SCHEMA_FILES)
            if manifest.is_file() and mcp.is_file():
                found.append((loading.load(manifest), loading.load(mcp)))
        if not found:
            raise SpecError(self.root, None, "has no version with both plugin schemas")
        return found


def _list_folder(folder: Traversable) -> list[str]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return sorted(each.name for each in entries if not each.name.startswith((".", "_")))
