"""The routes under `/openai/v1`. One that UHP has too takes the same request."""

from dataclasses import replace
from typing import Any, TypeAlias

from uhpkit_api import _operations as uhp
from uhpkit_api._support.api import (
    PLACEHOLDER,
    JsonCodec,
    Operation,
    RequestParameter,
)
from uhpkit_api._support.json_events import JsonEventsReply
from uhpkit_api._support.reply_forms import (
    EVENT_STREAM,
    BytesReply,
    EmptyReply,
    JsonReply,
    Reply,
)
from uhpkit_openai import models

_PREFIX = "/openai"
_Replies: TypeAlias = tuple[Reply, ...]


def _json(model: type) -> _Replies:
    return (JsonReply(200, "application/json", codec=JsonCodec(model)),)


_BYTES = (BytesReply(200, "*/*"),)
_RESPONSE_OR_EVENTS = (
    *_json(models.Response),
    JsonEventsReply(200, EVENT_STREAM, codec=JsonCodec(models.Event)),
)


def _from_uhp(
    original: Operation[Any], replies: _Replies, *more: RequestParameter
) -> Operation[Any]:
    """An operation that takes the request of one of UHP's, and has its own reply."""
    return replace(
        original,
        id=f"openai.{original.id}",
        path=_PREFIX + original.path,
        parameters=(*original.parameters, *more),
        replies=replies,
        capability=None,
    )


def _openai_only(
    name: str, method: str, path: str, replies: _Replies
) -> Operation[Any]:
    """An operation that UHP lacks. Its only parameters are those of its path."""
    parameters = tuple(
        # The name of a model can hold slashes, which not every client escapes.
        RequestParameter(each, "path", each, slashes=each == "model")
        for each in PLACEHOLDER.findall(path)
    )
    return Operation(
        f"openai.{name}", method, _PREFIX + path, "OpenAI", replies, parameters
    )


CREATE_RESPONSE = _from_uhp(uhp.CREATE_RESPONSE, _RESPONSE_OR_EVENTS)
GET_RESPONSE = _from_uhp(uhp.GET_RESPONSE, _RESPONSE_OR_EVENTS)
CANCEL_RESPONSE = _from_uhp(uhp.CANCEL_RESPONSE, _json(models.Response))
DELETE_RESPONSE = _from_uhp(uhp.DELETE_RESPONSE, _json(models.ResponseDeleted))
LIST_INPUT_ITEMS = _from_uhp(
    uhp.GET_RESPONSE_INPUT_ITEMS,
    _json(models.InputItemList),
    RequestParameter("order", "query", "order", default="desc"),
)

LIST_MODELS = _from_uhp(uhp.LIST_MODELS, _json(models.ModelList))
GET_MODEL = _openai_only("getModel", "GET", "/v1/models/{model}", _json(models.Model))

UPLOAD_FILE = _from_uhp(uhp.UPLOAD_FILE, _json(models.File))
GET_FILE = _openai_only("getFile", "GET", "/v1/files/{file_id}", _json(models.File))
DELETE_FILE = _from_uhp(uhp.DELETE_FILE, _json(models.FileDeleted))
GET_FILE_CONTENT = _openai_only(
    "getFileContent", "GET", "/v1/files/{file_id}/content", _BYTES
)
LIST_CONTAINER_FILES = _openai_only(
    "listContainerFiles",
    "GET",
    "/v1/containers/{container_id}/files",
    _json(models.ContainerFileList),
)
GET_CONTAINER_FILE = _openai_only(
    "getContainerFile",
    "GET",
    "/v1/containers/{container_id}/files/{file_id}",
    _json(models.ContainerFile),
)
DOWNLOAD_FILE = _from_uhp(uhp.DOWNLOAD_FILE, _BYTES)

CHAT_COMPLETIONS = _openai_only(
    "chatCompletions", "POST", "/v1/chat/completions", (EmptyReply(200),)
)
