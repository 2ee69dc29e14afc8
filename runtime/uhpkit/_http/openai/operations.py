"""The routes under `/openai/v1`. One that UHP has too takes the same request."""

from dataclasses import replace
from typing import Any

from uhpkit_api import _operations as uhp
from uhpkit_api._support.api import JsonCodec, Operation, RequestParameter, SuccessReply
from uhpkit_openai import models

_PREFIX = "/openai"
_BYTES = SuccessReply(200, binary="*/*")
_RESPONSE_OR_EVENTS = SuccessReply(
    200, JsonCodec(models.Response), events=JsonCodec(models.Event)
)


def _json(model: type) -> SuccessReply:
    return SuccessReply(200, JsonCodec(model))


def _like(
    original: Operation[Any], reply: SuccessReply, *more: RequestParameter
) -> Operation[Any]:
    return replace(
        original,
        id=f"openai.{original.id}",
        path=_PREFIX + original.path,
        parameters=(*original.parameters, *more),
        replies=(reply,),
        capability=None,
    )


def _own(name: str, method: str, path: str, reply: SuccessReply) -> Operation[Any]:
    operation: Operation[Any] = Operation(
        f"openai.{name}", method, _PREFIX + path, tag="OpenAI", replies=(reply,)
    )
    parameters = (
        # The name of a model can hold slashes, which not every client escapes.
        RequestParameter(each, "path", each, slashes=each == "model")
        for each in operation.placeholders
    )
    return replace(operation, parameters=tuple(parameters))


CREATE_RESPONSE = _like(uhp.CREATE_RESPONSE, _RESPONSE_OR_EVENTS)
GET_RESPONSE = _like(uhp.GET_RESPONSE, _RESPONSE_OR_EVENTS)
CANCEL_RESPONSE = _like(uhp.CANCEL_RESPONSE, _json(models.Response))
DELETE_RESPONSE = _like(uhp.DELETE_RESPONSE, _json(models.ResponseDeleted))
LIST_INPUT_ITEMS = _like(
    uhp.GET_RESPONSE_INPUT_ITEMS,
    _json(models.InputItemList),
    RequestParameter("order", "query", "order", default="desc"),
)

LIST_MODELS = _like(uhp.LIST_MODELS, _json(models.ModelList))
GET_MODEL = _own("getModel", "GET", "/v1/models/{model}", _json(models.Model))

UPLOAD_FILE = _like(uhp.UPLOAD_FILE, _json(models.File))
GET_FILE = _own("getFile", "GET", "/v1/files/{file_id}", _json(models.File))
GET_FILE_CONTENT = _own("getFileContent", "GET", "/v1/files/{file_id}/content", _BYTES)
LIST_CONTAINER_FILES = _own(
    "listContainerFiles",
    "GET",
    "/v1/containers/{container_id}/files",
    _json(models.ContainerFileList),
)
GET_CONTAINER_FILE = _own(
    "getContainerFile",
    "GET",
    "/v1/containers/{container_id}/files/{file_id}",
    _json(models.ContainerFile),
)
DOWNLOAD_FILE = _like(uhp.DOWNLOAD_FILE, _BYTES)

CHAT_COMPLETIONS = _own(
    "chatCompletions", "POST", "/v1/chat/completions", SuccessReply(200)
)
