"""Finds the overlay actions, and the parts of them, that say what upstream now says."""

from collections.abc import Iterator, Sequence
from functools import cache

from uhpkit_gen import overlays
from uhpkit_gen.bundle import Bundle
from uhpkit_gen.documents import Node

_ACTION_DEPTH = len(("actions", 0))


class _Usage:
    """What the overlays do for one stored version."""

    def __init__(self, bundle: Bundle, version: str) -> None:
        self.redundant: list[Node] = []
        """Whole actions, and the outermost such parts of others."""
        self._matched: list[Node] = []
        upstream, document = bundle.facts(version), bundle.facts(version)
        for overlay in bundle.overlays_for(version):
            for action in overlays.actions_of(overlay):
                matches = overlays.find_targets(action, document)
                if matches:
                    self._matched.append(action)
                if matches and not action.get("remove"):
                    # An earlier action may have changed what upstream says, or have
                    # said it in upstream's place, so both documents must hold it.
                    published = [upstream.at(each.path) for each in matches]
                    self.redundant += _redundant_in(action, [*matches, *published])
                overlays.perform(action, matches)

    def repeats(self, part: Node) -> bool:
        return any(_is_within(part, each) for each in self.redundant)

    def needs(self, part: Node) -> bool:
        is_applied = any(_is_within(part, action) for action in self._matched)
        return is_applied and not self.repeats(part)


def report(
    new: Bundle, version: str, old: Bundle, earlier: str | None
) -> Iterator[str]:
    """What `version` has made redundant since `earlier`, and any action that none needs."""
    usage = cache(lambda each: _Usage(new, each))
    before = _Usage(old, earlier) if earlier else None
    for part in usage(version).redundant:
        is_whole = len(part.path) == _ACTION_DEPTH
        is_known = before and before.repeats(part)
        if is_known and not is_whole:
            continue
        users = [each for each in new.versions() if usage(each).needs(part)]
        if is_known and users:
            continue
        if is_whole:
            kind, name = "overlay action", part.get("target")
        else:
            steps = part.path[_ACTION_DEPTH:]
            kind, name = "part of an overlay action", ".".join(map(str, steps))
        advice = f"keep it for {', '.join(users)}" if users else "remove it"
        place = part.document.problem(part.path, name)
        yield f"{kind} that {version} makes redundant: {place}; {advice}"


def _redundant_in(action: Node, targets: Sequence[Node]) -> list[Node]:
    update = action / "update"
    parts = list(_held_parts(update, targets))
    return [action] if any(each.path == update.path for each in parts) else parts


def _held_parts(update: Node, targets: Sequence[Node]) -> Iterator[Node]:
    if all(overlays.holds(each, update) for each in targets):
        yield update
    elif all(isinstance(each.value, list) for each in targets):
        for item in update.elements() if isinstance(update.value, list) else [update]:
            if all(overlays.has_item(each, item) for each in targets):
                yield item
    else:
        for key, child in update.members():
            if all(key in each for each in targets):
                yield from _held_parts(child, [each / key for each in targets])


def _is_within(part: Node, whole: Node) -> bool:
    is_same_file = part.document.name == whole.document.name
    return is_same_file and part.path[: len(whole.path)] == whole.path
