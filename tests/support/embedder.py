"""An OpenAI-compatible embeddings endpoint that knows a few synonyms, and can misbehave."""

import asyncio
import base64
import re
import struct
import threading
import zlib

from starlette.requests import Request
from starlette.responses import JSONResponse

SYNONYMS = {"automobile": "car", "physician": "doctor", "hound": "dog"}


class Embedder:
    """A text's vector counts its words, each in a place that depends on the model."""

    def __init__(self):
        self.dimensions = 509
        self.status = 200
        self.answer = None
        self.sends_lists = False
        self.refuses = lambda text: False
        self.holds = lambda text: False
        self.is_holding = threading.Event()
        self.texts, self.keys = [], set()

    def vector(self, model, text):
        vector = [0.0] * self.dimensions
        for word in re.findall(r"\w+", text.lower()):
            name = f"{model} {SYNONYMS.get(word, word)}"
            vector[zlib.crc32(name.encode()) % self.dimensions] += 1
        return vector

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            reply = await self._reply(Request(scope, receive))
            await reply(scope, receive, send)

    async def _reply(self, request):
        assert request.url.path == "/v1/embeddings"
        body, key = await request.json(), request.headers.get("authorization")
        texts = body["input"]
        self.texts += texts
        self.keys.add(key)
        while any(map(self.holds, texts)):
            self.is_holding.set()
            await asyncio.sleep(0.01)
        status = 400 if any(map(self.refuses, texts)) else self.status
        if status != 200:
            return JSONResponse({"error": f"{key} may not embed {texts}"}, status)
        data = [
            {"index": index, "embedding": self._form(self.vector(body["model"], text))}
            for index, text in enumerate(texts)
        ]
        return JSONResponse(self.answer or {"data": data[::-1]})

    def _form(self, vector):
        if self.sends_lists:
            return vector
        return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
