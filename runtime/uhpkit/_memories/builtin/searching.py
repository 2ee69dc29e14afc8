"""Runs a search on the indexes, and merges their rankings into one (MEM-77)."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence

from uhpkit._memories.builtin import reading
from uhpkit._memories.builtin.indexes import Index, Ranking
from uhpkit._memories.provider import Found, Match, Search
from uhpkit._store.database import Database

# Reciprocal rank fusion, with the constant of the paper that introduced it.
_RANK_OFFSET = 60
_CANDIDATES = 100
_CAPPED = "results:capped_by_size"


async def search(
    database: Database, indexes: Mapping[str, Index], wanted: Search
) -> Found:
    """Return a search's matches. `indexes` has the index of each signal that there is."""
    selection = wanted.selection
    signals = {"query": wanted.query, "text": wanted.text}
    degraded = [
        f"{name}:not_supported"
        for name, text in signals.items()
        if text is not None and name not in indexes
    ]
    filtered = ["filters"] if selection.filter else []
    if wanted.query is None and wanted.text is None:
        page = await database.read_large(reading.newest, selection, wanted.limit)
        matches = [Match(each, None, filtered) for each in page.records]
        return Found(matches, [_CAPPED] if page.has_more else [])

    # A question's words count too, and are all that counts where there is no embedder.
    signals["text"] = " ".join(filter(None, signals.values()))
    asked = {name: text for name, text in signals.items() if text and name in indexes}
    count = wanted.limit if len(asked) == 1 else _CANDIDATES
    rankings = await asyncio.gather(
        *(indexes[name].rank(selection, text, count) for name, text in asked.items())
    )
    degraded += [each for ranking in rankings for each in ranking.degraded]
    scores, why = _merged(list(asked), rankings)
    best = sorted(scores, key=lambda number: (-scores[number], -number))[: wanted.limit]
    records, is_cut = await database.read_large(reading.by_body, selection, best)
    if is_cut:
        degraded.append(_CAPPED)
    matches = [Match(each, scores[n], why[n] + filtered) for n, each in records.items()]
    return Found(matches, degraded)


def _merged(
    signals: Sequence[str], rankings: Sequence[Ranking]
) -> tuple[Mapping[int, float], Mapping[int, list[str]]]:
    """Return each body's score, and the signals that found it."""
    scores, why = defaultdict[int, float](float), defaultdict[int, list[str]](list)
    for signal, ranking in zip(signals, rankings, strict=True):
        for rank, hit in enumerate(ranking.hits, 1):
            is_alone = len(rankings) == 1
            scores[hit.number] += hit.score if is_alone else 1 / (_RANK_OFFSET + rank)
            why[hit.number].append(signal)
    return scores, why
