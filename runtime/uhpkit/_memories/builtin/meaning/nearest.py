"""Compares a question with vectors. The search is exact: every vector is looked at."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from uhpkit._memories.builtin.indexes import Hit
from uhpkit._memories.builtin.meaning.encoding import MAX_PIECES, Floats

# So few floats stay in the processor's cache, and BLAS starts no threads for them.
_NUMBERS_AT_ONCE = 400_000


class Block(NamedTuple):
    """Some pieces' vectors, with the number of each one's body. It never changes."""

    numbers: NDArray[np.int64]
    vectors: NDArray[np.int8]
    lengths: Floats

    @classmethod
    def of(cls, rows: Sequence[tuple[int, bytes]], dimensions: int) -> Self:
        """Return the block of some stored rows."""
        counts = [len(vectors) // dimensions for _, vectors in rows]
        numbers = np.repeat(np.array([row[0] for row in rows], np.int64), counts)
        joined = b"".join(row[1] for row in rows)
        vectors = np.frombuffer(joined, np.int8).reshape(-1, dimensions)
        squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32)
        return cls(numbers, vectors, np.sqrt(np.maximum(squares, 1)))

    def joined(self, other: "Block") -> "Block":
        """Return a block with the vectors of both."""
        return Block(
            np.concatenate([self.numbers, other.numbers]),
            np.concatenate([self.vectors, other.vectors]),
            np.concatenate([self.lengths, other.lengths]),
        )

    @property
    def size(self) -> int:
        return self.numbers.nbytes + self.vectors.nbytes + self.lengths.nbytes


class Similarities:
    """The cosine of each piece with a question. A body has that of its best piece."""

    def __init__(self, blocks: Sequence[Block], question: Floats) -> None:
        unit = question / (np.linalg.norm(question) or np.float32(1))
        step = max(_NUMBERS_AT_ONCE // len(unit), 1)
        products = [
            block.vectors[start : start + step].astype(np.float32) @ unit
            for block in blocks
            for start in range(0, len(block.vectors), step)
        ]
        lengths = np.concatenate([block.lengths for block in blocks])
        self._cosines = np.concatenate(products) / lengths
        self._numbers = np.concatenate([block.numbers for block in blocks])

    def best(self, limit: int, among: Sequence[int] | None = None) -> list[Hit]:
        """Return the nearest bodies, of all or of some. What is wholly unlike is left out."""
        numbers, cosines = self._numbers, self._cosines
        if among is not None:
            is_candidate = np.isin(numbers, np.array(among, np.int64))
            numbers, cosines = numbers[is_candidate], cosines[is_candidate]
        if len(cosines) > (enough := limit * MAX_PIECES):
            nearest = np.argpartition(-cosines, enough)[:enough]
            numbers, cosines = numbers[nearest], cosines[nearest]
        best: dict[int, float] = {}
        for place in np.lexsort((-numbers, -cosines)):
            if len(best) == limit or cosines[place] <= 0:
                break
            best.setdefault(int(numbers[place]), float(cosines[place]))
        return [Hit(*each) for each in best.items()]
