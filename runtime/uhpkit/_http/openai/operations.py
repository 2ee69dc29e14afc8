"""The routes under `/openai/v1`. One that UHP has too takes the same request."""

from dataclasses import replace
from typing import Any

from uhpkit_api import _operations as uhp
from uhpkit_api._support.api import (
    PLACEHOLDER,
    JsonCodec,
    Operation,
    RequestParameter,
    SuccessReply,
)
from uhpkit_openai import models

_PREFIX = "/openai"
_BYTES = SuccessReply(200, binary="*/*")
_RESPONSE_OR_EVENTS = SuccessReply(
    200, JsonCodec(models.Response), events=JsonCodec(models.Event)
)


def _json(model: type) -> SuccessReply:
    return SuccessReply(200, JsonCodec(model))


def _from_uhp(
    original: Operation[Any], reply: SuccessReply, *more: RequestParameter
) -> Operation[Any]:
    """An operation that takes the request of one of UHP's, and has its own reply."""
    return replace(
        original,
        id=f"openai.{original.id}",
        path=_PREFIX + original.path,
        parameters=(*original.parameters, *more),
        replies=(reply,),
        capability=None,
    )


def _openai_only(
    name: str, method: str, path: str, reply: SuccessReply
) -> Operation[Any]:
    """An operation that UHP lacks. Its only parameters are those of its path."""
    parameters = tuple(
        # The name of a model can hold slashes, which not every client escapes.
        RequestParameter(each, "path", each, slashes=each == "model")
        for each in PLACEHOLDER.findall(path)
    )
    return Operation(
        f"openai.{name}", method, _PREFIX + path, "OpenAI", (reply,), parameters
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
    "chatCompletions", "POST", "/v1/chat/completions", SuccessReply(200)
)
