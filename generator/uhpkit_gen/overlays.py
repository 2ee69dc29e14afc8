"""Applies OpenAPI Overlay 1.0 documents."""

import copy
from typing import Any

import jsonpath_rfc9535 as jsonpath

from uhpkit_gen.documents import Document, Node

# Lists in which an item may not be repeated.
_SETS = ("required", "enum", "parameters", "tags")


def actions_of(overlay: Document) -> list[Node]:
    actions = (overlay.root / "actions").elements()
    if not str(overlay.root.get("overlay")).startswith("1.") or not actions:
        raise overlay.root.error(
            "is not an overlay; it needs 'overlay: 1.0.0' and a list of actions"
        )
    return actions


def apply(overlay: Document, document: Document) -> list[Node]:
    """Change `document` in place, and give the actions that match nothing."""
    unmatched = []
    for action in actions_of(overlay):
        matches = find_targets(action, document)
        if not matches:
            unmatched.append(action)
        perform(action, matches)
    document.warnings += overlay.warnings
    overlay.warnings.clear()
    return unmatched


def perform(action: Node, matches: list[Node]) -> None:
    if action.get("remove"):
        # From the end, so that the indexes of earlier items stay true.
        for match in sorted(matches, key=lambda m: m.path, reverse=True):
            _remove(action, match)
    else:
        for match in matches:
            _update(match, action / "update")


def holds(target: Node, update: Node) -> bool:
    """Whether `target` already says all that `update` would add to it."""
    if isinstance(target.value, list) and isinstance(update.value, list):
        return all(has_item(target, item) for item in update.elements())
    if isinstance(target.value, dict) and isinstance(update.value, dict):
        members = update.members()
        return all(
            key in target and holds(target / key, child) for key, child in members
        )
    return type(target.value) is type(update.value) and target.value == update.value


def has_item(target: Node, item: Node) -> bool:
    """Whether a list has the item. A parameter may have more to it, or be a reference."""
    if target.path[-1:] == ("parameters",) and "name" in item:
        return any(holds(each.followed(), item) for each in target.elements())
    # Python finds true among the integers, so equality alone is not enough.
    return item.value in target.value and any(holds(e, item) for e in target.elements())


def warn_unmatched(actions: list[Node], document: Document) -> None:
    for action in actions:
        message = (
            f"the target {action.get('target')} matches nothing in {document.name}"
        )
        document.warnings.append(action.document.problem(action.path, message))


def find_targets(action: Node, document: Document) -> list[Node]:
    if "copy" in action:
        raise action.error("'copy' is not supported; write the value under 'update'")
    if not isinstance(action.get("target"), str) or not (
        action.get("remove") or "update" in action
    ):
        raise action.error("an action needs a 'target', and 'update' or 'remove: true'")
    try:
        found = jsonpath.find(action.get("target"), document.data)
    except jsonpath.JSONPathError as error:
        raise (action / "target").error(f"is not RFC 9535 JSONPath: {error}") from None
    values = {match.location: match.value for match in found}
    return [Node(document, path, value) for path, value in values.items()]


def _remove(action: Node, match: Node) -> None:
    if not match.path:
        raise action.error("the whole document cannot be removed; narrow the target")
    parent = match.document.data
    for step in match.path[:-1]:
        parent = parent[step]
    del parent[match.path[-1]]


def _update(target: Node, update: Node) -> None:
    if isinstance(target.value, list):
        for item in update.elements() if isinstance(update.value, list) else [update]:
            if not (target.path[-1] in _SETS and has_item(target, item)):
                target.value.append(_adopt(target / len(target.value), item))
    elif isinstance(target.value, dict) and isinstance(update.value, dict):
        for key, child in update.members():
            old = target / key
            if isinstance(old.value, dict | list) and type(old.value) is type(
                child.value
            ):
                _update(old, child)
            else:
                target.value[key] = _adopt(old, child)
    else:
        raise update.error("only an object or a list can be updated; target its parent")


def _adopt(place: Node, source: Node) -> Any:
    place.document.origins[place.path] = source
    return copy.deepcopy(source.value)
