"""Replaces each `item_reference` in a task's input with the stored item that it names."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from uhpkit._store import responses
from uhpkit._store.database import Sql
from uhpkit._tasks.request import inputs
from uhpkit._tasks.resources import Resources
from uhpkit._util import threads
from uhpkit._util.errors import invalid
from uhpkit._util.long_json import dumps, loads
from uhpkit_api import errors, models
from uhpkit_api._support import json_values

# An item's id is its kind, its response's id without the prefix, and its position.
_ITEM_ID = re.compile(r"([a-z]+)_([0-9a-f]{32})_\d{1,9}")
_INPUT_KIND = "in"
_NAMED_IN_A_NOTICE = 5
# Looking at an item takes about as long as parsing this much does.
_BYTES_PER_ITEM = 128

_Items: TypeAlias = dict[str, dict[str, Any]]


class _Place(NamedTuple):
    """The input or the output of a stored response."""

    response_id: str
    is_input: bool


class ResolvedInput(NamedTuple):
    input: str | list[models.InputItem]
    unknown: list[int]
    """The positions of the references that lead to no item of the caller's."""


def stored_input(response_id: str, stored: bytes) -> list[dict[str, Any]]:
    """Return a response's input items, each under the id that a reference to it takes."""
    stem = _INPUT_KIND + response_id.removeprefix("resp")
    items = enumerate(inputs.as_items(loads(stored)))
    return [_as_message(item) | {"id": f"{stem}_{index}"} for index, item in items]


def _as_message(item: dict[str, Any]) -> dict[str, Any]:
    """A part can stand in the input for a message of its own."""
    is_part = item.get("type") in ("input_text", "input_file", "input_image")
    return {"role": "user", "content": [item]} if is_part else item


def _stored_output(response_id: str, stored: bytes) -> list[dict[str, Any]]:
    return list(loads(stored)["output"])


async def resolve(
    resources: Resources, principal: str, given: str | list[models.InputItem]
) -> ResolvedInput:
    """Return the input without references. Every item keeps its position, for messages' sake."""
    if isinstance(given, str):
        return ResolvedInput(given, [])
    size = len(given) * _BYTES_PER_ITEM
    wanted = await threads.compute(size, _references_in, given)
    if not wanted:
        return ResolvedInput(given, [])
    places = await threads.compute(size, _by_place, wanted.values())
    found = await _find(resources, principal, places)
    return await threads.run_computation(_replaced, given, wanted, found)


def _references_in(given: Sequence[models.InputItem]) -> dict[int, str]:
    """The id that each reference names, by its position."""
    return {
        index: _named_id(index, item)
        for index, item in enumerate(given)
        if str(item.type) == "item_reference"
    }


def _replaced(
    given: Sequence[models.InputItem], wanted: dict[int, str], found: _Items
) -> ResolvedInput:
    items, used = list(given), set()
    for index, item_id in wanted.items():
        # Clients refer to an item once for each of its parts, and it was said only once.
        items[index] = _as_input(None if item_id in used else found.get(item_id))
        used.add(item_id)
    return ResolvedInput(
        items, [i for i, item_id in wanted.items() if item_id not in found]
    )


def describe(unknown: Sequence[int]) -> str:
    """Return the message of the notice that some references were left out."""
    places = ", ".join(f"input.{index}" for index in unknown[:_NAMED_IN_A_NOTICE])
    if len(unknown) > _NAMED_IN_A_NOTICE:
        places += f" and {len(unknown) - _NAMED_IN_A_NOTICE} more"
    return (
        f"An item_reference that names no stored item of yours was left out: {places}."
    )


def _named_id(index: int, reference: models.InputItem) -> str:
    item_id = getattr(reference, "id", None)
    if not isinstance(item_id, str):
        raise invalid(f"input.{index}.id", "must be an item's id")
    return item_id


def _as_input(item: dict[str, Any] | None) -> models.InputItem:
    """A stored message. Anything else shows only that its turn was answered."""
    if item and "role" in item and item.get("type", "message") == "message":
        return models.InputMessage.model_validate(item)
    return models.InputMessage(role="assistant", content="")


def _by_place(item_ids: Iterable[str]) -> dict[_Place, set[str]]:
    places: dict[_Place, set[str]] = {}
    for match in filter(None, map(_ITEM_ID.fullmatch, item_ids)):
        place = _Place(f"resp_{match[2]}", is_input=match[1] == _INPUT_KIND)
        places.setdefault(place, set()).add(match[0])
    return places


async def _find(
    resources: Resources, principal: str, places: dict[_Place, set[str]]
) -> _Items:
    """The items that have these ids. Each stored response is read at most once."""
    found: _Items = {}
    size = values = 0
    limits = resources.settings.limits_of(principal)
    for place, wanted in places.items():
        column = responses.request_input if place.is_input else responses.body
        stored = await resources.database.read_large(
            _read, column, principal, place.response_id, resources.expiry_cutoff
        )
        if stored:
            items, more_bytes, more_values = await threads.compute(
                len(stored), _pick, place, stored, wanted
            )
            found |= items
            size += more_bytes
            values += more_values
            _check_limit(size, limits.max_body_bytes, "bytes")
            _check_limit(values, limits.max_json_values, "values")
    return found


def _pick(place: _Place, stored: bytes, wanted: set[str]) -> tuple[_Items, int, int]:
    """The wanted items of one place, and the bytes and values of its messages."""
    parse = stored_input if place.is_input else _stored_output
    items = {
        item["id"]: item if "role" in item else {}
        for item in parse(place.response_id, stored)
        if item["id"] in wanted
    }
    texts = [dumps(item) for item in items.values() if item]
    values = sum(json_values.count(each, len(each)) for each in texts)
    return items, sum(map(len, texts)), values


def _read(
    sql: Sql,
    column: Callable[[Sql, str], bytes],
    principal: str,
    response_id: str,
    cutoff: float,
) -> bytes | None:
    """Read one column of a response, or None if the caller has no such response (AUTH-2)."""
    try:
        responses.get(sql, principal, response_id, cutoff)
        return column(sql, response_id)
    except (errors.ResponseNotFoundError, errors.SessionExpiredError):
        return None


def _check_limit(size: int, most: int, unit: str) -> None:
    if size > most:
        raise errors.FileTooLargeError(
            f"The items that 'input' refers to are over the limit of {most} {unit}.",
            param="input",
            detail={f"max_{unit}": most},
        )
