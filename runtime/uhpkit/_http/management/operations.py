"""The routes under `/uhpkit/v1`, and their parameters."""

from datetime import date
from typing import Any, get_args

from uhpkit_api._support import rules
from uhpkit_api._support.api import (
    JsonCodec,
    Operation,
    RequestBody,
    RequestParameter,
    Shape,
)
from uhpkit_api._support.reply_forms import JsonReply
from uhpkit_api.typed_dicts import ResponseStatus
from uhpkit_management import models


def _operation(
    name: str,
    method: str,
    path: str,
    reply: type,
    *parameters: RequestParameter,
    body: RequestBody | None = None,
) -> Operation[Any]:
    replies = (JsonReply(200, "application/json", codec=JsonCodec(reply)),)
    return Operation(
        f"uhpkit.{name}",
        method,
        f"/uhpkit/v1{path}",
        "uhpkit",
        replies,
        parameters,
        body,
    )


def _query(name: str, rule: rules.Rule) -> RequestParameter:
    return RequestParameter(name, "query", name, rule)


def _day(value: object, here: rules.Evaluation) -> None:
    try:
        is_day = date.fromisoformat(str(value)).isoformat() == value
    except ValueError:
        is_day = False
    if not is_day:
        here.fail("format", "must be a day, such as 2026-01-31")


def _printable(value: object, here: rules.Evaluation) -> None:
    if not (value and str(value).isprintable()):
        here.fail("format", "must be printable text")


GET_IDENTITY = _operation("getIdentity", "GET", "/me", models.Identity)
GET_USAGE = _operation(
    "getUsage",
    "GET",
    "/usage",
    models.UsageReport,
    _query("since", _day),
    _query("until", _day),
    _query("principal", _printable),
)
LIST_TASKS = _operation(
    "listTasks",
    "GET",
    "/tasks",
    models.TaskList,
    _query("principal", _printable),
    _query("status", rules.enum(*get_args(ResponseStatus.__value__))),
    _query("cursor", rules.pattern("^resp_[0-9a-f]{1,64}$")),
    RequestParameter(
        "limit",
        "query",
        "limit",
        rules.all_of(
            rules.of_type("integer"),
            rules.limit("minimum", 1),
            rules.limit("maximum", 1000),
        ),
        shape=Shape(("integer",)),
        default=100,
    ),
)
CANCEL_TASK = _operation(
    "cancelTask",
    "POST",
    "/tasks/{response_id}/cancel",
    models.TaskSummary,
    RequestParameter("response_id", "path", "response_id", _printable),
)
RENDER_MARKDOWN = _operation(
    "renderMarkdown",
    "POST",
    "/markdown",
    models.RenderedMarkdown,
    body=RequestBody(JsonCodec(models.MarkdownRequest)),
)
