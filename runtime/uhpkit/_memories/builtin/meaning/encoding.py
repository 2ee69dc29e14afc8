"""Turns texts into vectors through an embedder, in the form in which they are stored."""

import asyncio
import logging
from collections.abc import Sequence
from itertools import islice
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from uhpkit._settings import Settings

log = logging.getLogger("uhpkit")

Floats: TypeAlias = NDArray[np.float32]

PIECE_LENGTH = 1000
"""About 250 tokens of English, which small models can take in."""
MAX_PIECES = 16
PIECES_PER_CALL = 32
"""Some endpoints take no more."""
_SECONDS_PER_CALL = 120
_PLAIN_TEXT = "hello"
_SHORTEST_RETRY = 100


class EmbedderFailed(Exception):
    """The embedder gave no vectors. The message has no key and no caller's text."""


class TextRefused(EmbedderFailed):
    """The embedder objects to the request, perhaps because of one text in it."""


class Embedder(Protocol):
    """A model that gives similar texts similar vectors."""

    @property
    def concurrency(self) -> int:
        """How many batches of records it should be given at once."""

    async def embed(self, texts: Sequence[str]) -> Floats:
        """Return a row for each text, or raise `EmbedderFailed`."""


def pieces_of(text: str) -> list[str]:
    """Split the start of a text into pieces, between words where it has spaces."""
    pieces = list[str]()
    rest = text.strip()
    while rest and len(pieces) < MAX_PIECES:
        end = PIECE_LENGTH
        if len(rest) > end:
            gap = max(rest.rfind(each, end // 2, end + 1) for each in " \n")
            end = gap if gap > 0 else end
        pieces.append(rest[:end])
        rest = rest[end:].lstrip()
    return pieces


class Encoder:
    """Asks an embedder for the vectors of questions and records, and checks its answers."""

    def __init__(self, embedder: Embedder, settings: Settings) -> None:
        self._embedder = embedder
        self._query_prefix = settings.embedder_query_prefix
        self._record_prefix = settings.embedder_record_prefix
        # Waiters are served in order, so principals take turns. Questions do not wait.
        self._turns = asyncio.Semaphore(embedder.concurrency)
        self._dimensions = 0
        self._is_failing = False
        self.model = f"{settings.embedder_model}\n{self._record_prefix}"
        """Vectors can be compared only if this and their dimensions are the same."""

    async def dimensions(self) -> int:
        """Return how many numbers a vector has."""
        if not self._dimensions:
            async with self._turns:
                await self._embed([_PLAIN_TEXT], _SECONDS_PER_CALL)
        return self._dimensions

    async def question(self, text: str, seconds: float) -> Floats:
        """Return the vector of a question's first piece."""
        texts = [self._query_prefix + text[:PIECE_LENGTH]]
        vector: Floats = (await self._embed(texts, seconds))[0]
        return vector

    async def records(self, records: Sequence[Sequence[str]]) -> list[bytes]:
        """Return the stored form of each record's pieces: a signed byte for each number."""
        async with self._turns:
            vectors = iter(await self._pieces([p for each in records for p in each]))
        return [b"".join(islice(vectors, len(each))) for each in records]

    async def _pieces(self, pieces: Sequence[str]) -> list[bytes]:
        """Embed pieces, so that one that is refused cannot hold up the others for ever."""
        if not pieces:
            return []
        try:
            texts = [self._record_prefix + each for each in pieces]
            rows = await self._embed(texts, _SECONDS_PER_CALL)
        except TextRefused:
            # If this is refused too, the fault is in the settings.
            await self._embed([_PLAIN_TEXT], _SECONDS_PER_CALL)
        else:
            return [row.tobytes() for row in np.rint(rows * 127).astype(np.int8)]
        if half := len(pieces) // 2:
            return await self._pieces(pieces[:half]) + await self._pieces(pieces[half:])
        [piece] = pieces
        if len(piece) > _SHORTEST_RETRY:
            return await self._pieces([piece[: len(piece) // 2]])
        log.warning("The embedder refused a text, so only its words will find it")
        return [b""]

    async def _embed(self, texts: Sequence[str], seconds: float) -> Floats:
        """Return vectors that are scaled so that each one's largest number is 1 or -1."""
        try:
            async with asyncio.timeout(seconds):
                rows = await self._embedder.embed(texts)
        except TimeoutError:
            raise EmbedderFailed(f"it did not answer in {seconds:g} s") from None
        if rows.ndim != 2 or len(rows) != len(texts) or not rows.size:
            raise EmbedderFailed("it did not give one vector for each text")
        if not np.isfinite(rows).all():
            raise TextRefused("it gave a vector that is not made of numbers")
        if self._dimensions not in (0, rows.shape[1]):
            raise EmbedderFailed("its vectors have changed size; restart this process")
        self._dimensions = rows.shape[1]
        if self._is_failing:
            self._is_failing = False
            log.info("The embedder answers again")
        largest = np.abs(rows).max(axis=1, keepdims=True)
        return (rows / np.where(largest, largest, 1)).astype(np.float32)

    def report(self, failure: EmbedderFailed) -> None:
        """Log a failure, unless nothing has succeeded since the last."""
        if not self._is_failing:
            self._is_failing = True
            log.warning("The embedder failed: %s", failure)
