"""Ranks texts with bm25s for bench_memories.py, in a Python that has bm25s and PyStemmer.

It reads `[[texts, questions], ...]`, and prints each setting's first ten for every question.
"""

import itertools
import json
import sys

import bm25s
import Stemmer

METHODS = ("lucene", "robertson", "atire", "bm25l", "bm25+")
STOP_WORDS = ("en", "en_plus")
# Its defaults, Lucene's and Anserini's.
PARAMETERS = ((1.5, 0.75), (1.2, 0.75), (0.9, 0.4))


def main() -> None:
    """Rank with every combination of the settings."""
    stemmer = Stemmer.Stemmer("english")
    rankings: dict[str, list[list[int]]] = {}
    for conversation, stop_words in itertools.product(json.load(sys.stdin), STOP_WORDS):
        texts, questions = (
            bm25s.tokenize(
                each,
                stopwords=stop_words,
                stemmer=stemmer,
                return_ids=False,
                show_progress=False,
            )
            for each in conversation
        )
        for method, (k1, b) in itertools.product(METHODS, PARAMETERS):
            index = bm25s.BM25(method=method, k1=k1, b=b)
            index.index(texts, show_progress=False)
            found, _ = index.retrieve(questions, k=10, show_progress=False)
            name = f"{method}, k1 {k1}, b {b}, stop words {stop_words}"
            rankings.setdefault(name, []).extend(found.tolist())
    json.dump(rankings, sys.stdout)


if __name__ == "__main__":
    main()
