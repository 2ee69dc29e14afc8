"""Shows a turn of a session to its owner, or to whoever has its share link."""

from collections.abc import Mapping
from typing import Any

from uhpkit._store.turns import TurnRow
from uhpkit._tasks.turns import exchanges_of, output_text
from uhpkit._util.long_json import loads
from uhpkit_api import models, typed_dicts

_MOUNTED = ("environment", "environment_version")


def for_owner(row: TurnRow) -> models.TurnItem:
    """Return a turn that has a body, with its tool calls and its files."""
    response: typed_dicts.Response = loads(row.body or b"")
    tools: dict[str, dict[str, Any]] = {}
    citations: list[typed_dicts.Annotation] = []
    for item in response["output"]:
        if item["type"] == "function_call":
            tools[item["call_id"]] = _pick(item, "call_id", "name", "arguments")
        elif item["type"] == "function_call_output":
            tools[item["call_id"]]["output"] = item["output"]
        elif item["type"] == "message":
            for part in item["content"]:
                citations += part["annotations"]
    turn = models.TurnItem(
        id=row.id,
        status=response["status"],
        user=exchanges_of(row)[-1].prompt,
        assistant=output_text(response),
        tools=list(tools.values()),
        files=[
            _pick(each, "container_id", "file_id", "filename") for each in citations
        ],
        imported=row.imported_by is not None,
        created_at=row.created_at,
        completed_at=row.completed_at,
    )
    # Either of these alone is the caller's own key, from before there were environments.
    if all(key in response["metadata"] for key in _MOUNTED):
        return turn.model_copy(update=_pick(response["metadata"], *_MOUNTED))
    return turn


def for_share(row: TurnRow) -> models.TurnItem:
    """Return a turn without its tools' arguments and results, where secrets would be."""
    turn = for_owner(row)
    shown = turn.model_dump(exclude=set(_MOUNTED))
    shown["tools"] = [_pick(tool, "name") for tool in turn.tools or ()]  # SESS-11
    shown["files"] = [_pick(file, "filename") for file in turn.files or ()]
    return models.TurnItem.model_validate(shown)


def _pick(values: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: values[key] for key in keys}
