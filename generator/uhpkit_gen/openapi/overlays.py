"""Applies OpenAPI Overlay 1.0 documents."""

import copy
from collections.abc import Callable
from collections.abc import Set as AbstractSet
from typing import Any, TypeAlias

import jsonpath_rfc9535 as jsonpath

from uhpkit_gen.errors import Problem
from uhpkit_gen.openapi.documents import Document, Node, NodePath

Review: TypeAlias = Callable[[Node, Node], AbstractSet[NodePath]]
"""Sees an action and one target first, and returns the parts of its update to skip."""

_LISTS_WITHOUT_REPEATS = ("required", "enum", "parameters", "tags", "type", "oneOf")


def _skip_nothing(_action: Node, _target: Node) -> AbstractSet[NodePath]:
    return frozenset()


def apply(
    overlay: Document, document: Document, review: Review = _skip_nothing
) -> list[Node]:
    """Change `document` in place, and return the actions that match nothing."""
    unmatched = []
    for action in actions_of(overlay):
        targets = find_targets(action, document)
        if not targets:
            unmatched.append(action)
        perform(action, targets, review)
    document.warnings += overlay.warnings
    overlay.warnings.clear()
    return unmatched


def describe_unmatched(actions: list[Node], document: Document) -> list[Problem]:
    """A warning for each of the actions, which matched nothing in the document."""
    return [
        each.problem(
            f"the target {each.get('target')} matches nothing in {document.name}"
        )
        for each in actions
    ]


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
    if not isinstance(action.get("remove", False), bool):
        raise (action / "remove").error(
            "'remove' must be true or false, with no quotes"
        )
    has_effect = action.get("remove") or "update" in action
    if not isinstance(action.get("target"), str) or not has_effect:
        raise action.error("an action needs a 'target', and 'update' or 'remove: true'")
    try:
        found = jsonpath.find(action.get("target"), document.data)
    except jsonpath.JSONPathError as error:
        raise (action / "target").error(f"is not RFC 9535 JSONPath: {error}") from None
    values = {match.location: match.value for match in found}
    return [Node(document, path, value) for path, value in values.items()]


def perform(action: Node, targets: list[Node], review: Review = _skip_nothing) -> None:
    """Remove or update an action's targets."""
    if not action.get("remove"):
        for target in targets:
            _update(target, action / "update", review(action, target))
        return
    # From the end, so that the indexes of earlier items stay true.
    for target in sorted(targets, key=lambda node: node.path, reverse=True):
        if not target.path:
            message = "the whole document cannot be removed; narrow the target"
            raise action.error(message)
        review(action, target)
        _remove(target)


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


def are_merged(old: Node, new: Node) -> bool:
    """Whether a value of an update is merged into the old one, and does not replace it."""
    return isinstance(old.value, dict | list) and type(old.value) is type(new.value)


def _update(target: Node, update: Node, skipped: AbstractSet[NodePath]) -> None:
    if isinstance(target.value, list):
        may_repeat = target.path[-1] not in _LISTS_WITHOUT_REPEATS
        for item in items_to_append(update):
            if item.path not in skipped and (may_repeat or not has_item(target, item)):
                target.value.append(_copy_for(target / len(target.value), item))
    elif isinstance(target.value, dict) and isinstance(update.value, dict):
        for key, new in update.members():
            old = target / key
            if new.path in skipped:
                continue
            if are_merged(old, new):
                _update(old, new, skipped)
            else:
                target.value[key] = _copy_for(old, new)
    else:
        raise update.error("only an object or a list can be updated; target its parent")


def _remove(target: Node) -> None:
    """Delete a value, and keep the record of what overlays put in it and after it true."""
    document, parent, removed = target.document, target.path[:-1], target.path[-1]
    del document.at(parent).value[removed]
    sources = {}
    for path, source in document.overlay_sources.items():
        if path[: len(parent)] != parent or path == parent:
            sources[path] = source
            continue
        step, *rest = path[len(parent) :]
        if isinstance(step, int) and isinstance(removed, int) and step > removed:
            sources[(*parent, step - 1, *rest)] = source
        elif step != removed:
            sources[path] = source
    document.overlay_sources = sources


def _copy_for(destination: Node, source: Node) -> Any:
    """Copy an overlay's value, and record where it came from for later messages."""
    destination.document.overlay_sources[destination.path] = source
    return copy.deepcopy(source.value)
