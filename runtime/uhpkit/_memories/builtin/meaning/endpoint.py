"""An embedder behind an OpenAI-compatible `/embeddings` endpoint."""

import asyncio
import base64
from collections.abc import Sequence

import httpx2
import numpy as np

from uhpkit._memories.builtin.meaning.encoding import (
    EmbedderFailed,
    Floats,
    TextRefused,
)
from uhpkit._util import threads
from uhpkit._util.json import dumps, loads

_REFUSALS = (400, 413, 422)


class Endpoint:
    """Its errors quote nothing that the endpoint sent, which may repeat a key or a text."""

    concurrency = 4

    def __init__(self, url: str, model: str, key: str | None) -> None:
        self._url = url.rstrip("/") + "/embeddings"
        self._model = model
        headers = {"content-type": "application/json"}
        if key:
            headers["authorization"] = f"Bearer {key}"
        self._http = httpx2.AsyncClient(headers=headers, timeout=None)

    async def close_when_cancelled(self) -> None:
        """Keep its connections for as long as the process's background work runs."""
        try:
            await asyncio.Event().wait()
        finally:
            await self._http.aclose()

    async def embed(self, texts: Sequence[str]) -> Floats:
        body = {"model": self._model, "input": texts, "encoding_format": "base64"}
        try:
            reply = await self._http.post(self._url, content=dumps(body))
        except httpx2.HTTPError as error:
            raise EmbedderFailed(f"the call ended in {type(error).__name__}") from None
        if not reply.is_success:
            failure = TextRefused if reply.status_code in _REFUSALS else EmbedderFailed
            raise failure(f"it answered with status {reply.status_code}")
        return await threads.compute(len(reply.content), _vectors, reply.content)


def _vectors(reply: bytes) -> Floats:
    try:
        items = sorted(loads(reply)["data"], key=lambda item: item.get("index", 0))
        return np.array([_vector(item["embedding"]) for item in items], np.float32)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
        raise EmbedderFailed("its answer is not a list of embeddings") from None


def _vector(embedding: object) -> object:
    """Some endpoints send a list of numbers, whatever format was asked for."""
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding), "<f4")
    return embedding
