"""An embeddings endpoint that costs nothing, for timing searches over many vectors.

Usage: .venv/bin/python scripts/bench_memories_embedder.py PORT [DIMENSIONS]

Its vectors are random, but the same for the same text.
"""

import base64
import sys
import zlib

import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

DIMENSIONS = int(sys.argv[2]) if len(sys.argv) > 2 else 384


def embedding(text: str) -> str:
    """Return a text's vector in base64. Like a real model's, all lean the same way."""
    generator = np.random.default_rng(zlib.crc32(text.encode()))
    vector = generator.normal(0.5, 1, DIMENSIONS).astype("<f4")
    return base64.b64encode(vector.tobytes()).decode()


async def embed(request: Request) -> JSONResponse:
    """Answer as OpenAI's `/embeddings` does."""
    texts = enumerate((await request.json())["input"])
    data = [{"index": index, "embedding": embedding(text)} for index, text in texts]
    return JSONResponse({"data": data})


if __name__ == "__main__":
    app = Starlette(routes=[Route("/v1/embeddings", embed, methods=["POST"])])
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
