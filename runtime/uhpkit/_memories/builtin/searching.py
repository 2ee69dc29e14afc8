"""Runs a search on the indexes, and merges their rankings into one (MEM-77)."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence

from uhpkit._memories.builtin import reading
from uhpkit._memories.builtin.indexes import Hit, Index, Ranking
from uhpkit._memories.provider import Found, Match, Search
from uhpkit._store.database import Database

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
    """Return each body's score, and the signals that found it.

    Several signals give the mean of their min-max scaled scores, a convex combination.
    Unlike a fusion of ranks, it tells a close match from the best of some poor ones.
    """
    scores, why = defaultdict[int, float](float), defaultdict[int, list[str]](list)
    for signal, (hits, _) in zip(signals, rankings, strict=True):
        for number, score in hits if len(rankings) == 1 else _scaled(hits):
            scores[number] += score / len(rankings)
            why[number].append(signal)
    return scores, why


def _scaled(hits: Sequence[Hit]) -> list[Hit]:
    """Give 1 to the best hit, and 0 to the most that a body which is not listed can have."""
    if not hits:
        return []
    best = hits[0].score
    floor = hits[-1].score if len(hits) == _CANDIDATES else 0
    if best <= floor:
        return [Hit(number, 1) for number, _ in hits]
    return [Hit(number, (score - floor) / (best - floor)) for number, score in hits]
