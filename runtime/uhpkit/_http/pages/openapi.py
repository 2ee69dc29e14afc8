"""The OpenAPI document of the operations that this server answers."""

import json
from typing import Any

from uhpkit_api._support.openapi_served import served_document
from uhpkit_api._support.serving import ApiRoute
from uhpkit_management import openapi as whole

_DESCRIPTION = """\
These are the operations that this server answers under version {default}, which a request \
gets unless its `UHP-Version` header names another. The schemas are those of the newest \
version, {newest}.

Send a token as `Authorization: Bearer TOKEN`. OpenAI's clients get the same tasks under \
`/openai/v1`, which is not described here."""


def describe(api: ApiRoute, default_version: str) -> dict[str, Any]:
    """Return the document, but for `servers`, which depends on the request. It blocks."""
    exported = json.loads(whole.JSON)
    routes = {(each.method, each.path) for each in api.implemented(default_version)}
    document = served_document(exported, routes)
    newest = exported["info"]["version"]
    document["info"] |= {
        "version": default_version,
        "description": _DESCRIPTION.format(default=default_version, newest=newest),
    }
    return document
