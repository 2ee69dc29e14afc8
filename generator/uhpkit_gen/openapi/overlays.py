"""Applies OpenAPI Overlay 1.0 documents."""

import copy
from typing import Any

import jsonpath_rfc9535 as jsonpath

from uhpkit_gen.openapi.documents import Document, Node

_LISTS_WITHOUT_REPEATS = ("required", "enum", "parameters", "tags")


def apply(overlay: Document, document: Document) -> list[Node]:
    """Change `document` in place, and return the actions that match nothing."""
    unmatched = []
    for action in actions_of(overlay):
        targets = find_targets(action, document)
        if not targets:
            unmatched.append(action)
        perform(action, targets)
    document.warnings += overlay.warnings
    overlay.warnings.clear()
    return unmatched


def warn_unmatched(actions: list[Node], document: Document) -> None:
    """Add a warning to the document for each action that matched nothing in it."""
    for action in actions:
        target = action.get("target")
        message = f"the target {target} matches nothing in {document.name}"
        document.warnings.append(action.problem(message))


def actions_of(overlay: Document) -> list[Node]:
    """The actions of an overlay. Any other document is refused."""
    actions = (overlay.root / "actions").elements()
    if not str(overlay.root.get("overlay")).startswith("1.") or not actions:
        raise overlay.root.error(
            "is not an overlay; it needs 'overlay: 1.0.0' and a list of actions"
        )
    return actions


def find_targets(action: Node, document: Document) -> list[Node]:
    """Find the nodes that an action's JSONPath matches, each once."""
    if "copy" in action:
        raise action.error("'copy' is not supported; write the value under 'update'")
    has_effect = action.get("remove") or "update" in action
    if not isinstance(action.get("target"), str) or not has_effect:
        raise action.error("an action needs a 'target', and 'update' or 'remove: true'")
    try:
        found = jsonpath.find(action.get("target"), document.data)
    except jsonpath.JSONPathError as error:
        raise (action / "target").error(f"is not RFC 9535 JSONPath: {error}") from None
    values = {match.location: match.value for match in found}
    return [Node(document, path, value) for path, value in values.items()]


def perform(action: Node, targets: list[Node]) -> None:
    """Remove or update an action's targets."""
    if not action.get("remove"):
        for target in targets:
            _update(target, action / "update")
        return
    # From the end, so that the indexes of earlier items stay true.
    for target in sorted(targets, key=lambda node: node.path, reverse=True):
        if not target.path:
            message = "the whole document cannot be removed; narrow the target"
            raise action.error(message)
        parent = target.document.at(target.path[:-1])
        del parent.value[target.path[-1]]


def contains(target: Node, update: Node) -> bool:
    """Whether `target` already says all that `update` would add to it."""
    if isinstance(target.value, list) and isinstance(update.value, list):
        return all(has_item(target, item) for item in update.elements())
    if isinstance(target.value, dict) and isinstance(update.value, dict):
        return all(
            key in target and contains(target / key, child)
            for key, child in update.members()
        )
    return type(target.value) is type(update.value) and target.value == update.value


def has_item(target: Node, item: Node) -> bool:
    """Whether a list has the item. A parameter may have more to it, or be a reference."""
    if target.path[-1:] == ("parameters",) and "name" in item:
        return any(contains(each.resolved(), item) for each in target.elements())
    # Python finds true among the integers, so equality alone is not enough.
    is_equal = item.value in target.value
    return is_equal and any(contains(each, item) for each in target.elements())


def items_to_append(update: Node) -> list[Node]:
    """What an update adds to a list: its items if it is a list, or else itself."""
    return update.elements() if isinstance(update.value, list) else [update]


def _update(target: Node, update: Node) -> None:
    if isinstance(target.value, list):
        may_repeat = target.path[-1] not in _LISTS_WITHOUT_REPEATS
        for item in items_to_append(update):
            if may_repeat or not has_item(target, item):
                target.value.append(_copy_for(target / len(target.value), item))
    elif isinstance(target.value, dict) and isinstance(update.value, dict):
        for key, new in update.members():
            old = target / key
            is_container = isinstance(old.value, dict | list)
            if is_container and type(old.value) is type(new.value):
                _update(old, new)
            else:
                target.value[key] = _copy_for(old, new)
    else:
        raise update.error("only an object or a list can be updated; target its parent")


def _copy_for(destination: Node, source: Node) -> Any:
    """Copy an overlay's value, and record where it came from for later messages."""
    destination.document.overlay_sources[destination.path] = source
    return copy.deepcopy(source.value)
