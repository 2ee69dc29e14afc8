"""Finds the overlay actions, and the parts of them, that say what upstream now says."""

from collections.abc import Iterator, Sequence
from functools import cache

from uhpkit_gen.bundle import Bundle
from uhpkit_gen.openapi import overlays
from uhpkit_gen.openapi.documents import Node

_ACTION_PATH_LENGTH = len(("actions", 0))


class _OverlayUse:
    """What the overlays do for one stored version."""

    def __init__(self, bundle: Bundle, version: str) -> None:
        self.redundant: list[Node] = []
        """Whole actions, and the outermost such parts of others."""
        self._applied: list[Node] = []
        published = bundle.published(version)
        document = published.copy()
        for overlay in bundle.overlays_for(version):
            for action in overlays.actions_of(overlay):
                targets = overlays.find_targets(action, document)
                if targets:
                    self._applied.append(action)
                if targets and not action.get("remove"):
                    # An earlier action may have changed what upstream says, or have
                    # said it in upstream's place, so both documents must hold it.
                    originals = [published.at(each.path) for each in targets]
                    self.redundant += _redundant_in(action, targets + originals)
                overlays.perform(action, targets)

    def is_redundant(self, part: Node) -> bool:
        return any(_is_within(part, each) for each in self.redundant)

    def is_needed(self, part: Node) -> bool:
        is_applied = any(_is_within(part, action) for action in self._applied)
        return is_applied and not self.is_redundant(part)


def report(
    new: Bundle, version: str, old: Bundle, previous: str | None
) -> Iterator[str]:
    """List what `version` makes redundant since `previous`, and actions that none needs."""

    @cache
    def use_in(version: str) -> _OverlayUse:
        return _OverlayUse(new, version)

    before = _OverlayUse(old, previous) if previous else None
    for part in use_in(version).redundant:
        path_in_action = part.path[_ACTION_PATH_LENGTH:]
        was_redundant = before is not None and before.is_redundant(part)
        if was_redundant and path_in_action:
            continue
        needing = [each for each in new.versions() if use_in(each).is_needed(part)]
        if was_redundant and needing:
            continue
        if path_in_action:
            what = "part of an overlay action"
            where = part.problem(".".join(map(str, path_in_action)))
        else:
            what = "overlay action"
            where = part.problem(part.get("target"))
        advice = f"keep it for {', '.join(needing)}" if needing else "remove it"
        yield f"{what} that {version} makes redundant: {where}; {advice}"


def _redundant_in(action: Node, targets: Sequence[Node]) -> list[Node]:
    """The action itself if all of its update is redundant, or else the parts that are."""
    update = action / "update"
    parts = list(_contained_parts(update, targets))
    return [action] if any(each.path == update.path for each in parts) else parts


def _contained_parts(update: Node, targets: Sequence[Node]) -> Iterator[Node]:
    """The outermost parts of an update that every target has already."""
    if all(overlays.contains(each, update) for each in targets):
        yield update
    elif all(isinstance(each.value, list) for each in targets):
        for item in overlays.items_to_append(update):
            if all(overlays.has_item(each, item) for each in targets):
                yield item
    else:
        for key, child in update.members():
            if all(key in each for each in targets):
                yield from _contained_parts(child, [each / key for each in targets])


def _is_within(part: Node, whole: Node) -> bool:
    is_same_file = part.document.name == whole.document.name
    return is_same_file and part.path[: len(whole.path)] == whole.path
