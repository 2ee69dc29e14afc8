"""Ranks bodies by BM25, with statistics from the searched memories alone.

The index tells how often each body has each stem, but not the body's length. So bodies are
first ordered as if all were of average length, and the best that are selected are then scored.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from uhpkit._memories.builtin import conditions
from uhpkit._memories.builtin.indexes import Hit, Ranking
from uhpkit._memories.builtin.words import postings
from uhpkit._memories.builtin.words.postings import Totals
from uhpkit._memories.provider import Selection
from uhpkit._store.database import Sql, placeholders

MAX_TERMS = 64
# Each stem is looked up in each memory, so a search of very many memories takes fewer.
_MAX_LOOKUPS = 16_000
_CANDIDATES = 400
_MAX_BATCH = 6400

# Anserini's defaults, which suit short passages.
_K1 = 0.9
_B = 0.4

_Holders = Mapping[int, Sequence[str]]
"""For each count, the numbers of the bodies that have one stem at least so often."""


def rank(sql: Sql, selection: Selection, stems: Sequence[str], limit: int) -> Ranking:
    """Return the selected bodies that best fit any of the stems."""
    totals = postings.begin_search(sql, selection.memory_ids)
    if not totals.bodies:
        return Ranking([])
    most = min(MAX_TERMS, _MAX_LOOKUPS // len(totals.scopes))
    degraded = [f"text:capped_at_{most}_terms"] if len(stems) > most else []
    found = _look_up(sql, totals.scopes, stems[:most])
    weighted = [(_rarity(len(each[1]), totals.bodies), each) for each in found]
    lengths = _selected(sql, selection, _roughly_ordered(weighted))
    scores = _scores(weighted, lengths, totals)
    hits = [Hit(int(number), score) for number, score in scores.items()]
    hits.sort(key=lambda hit: (-hit.score, -hit.number))
    return Ranking(hits[:limit], degraded)


def _look_up(sql: Sql, scopes: Sequence[str], stems: Sequence[str]) -> list[_Holders]:
    """Return the holders of each stem that has any."""
    holders: dict[str, dict[int, list[str]]] = {stem: {} for stem in stems}
    wanted = [(scope, stem) for scope in scopes for stem in stems]
    for count in postings.COUNTS:
        found = postings.matching(sql, wanted, count)
        for (_, stem), numbers in found.items():
            holders[stem].setdefault(count, []).extend(numbers)
        if not (wanted := list(found)):
            break
    return [each for each in holders.values() if each]


def _rarity(holders: int, bodies: int) -> float:
    return math.log(1 + (bodies - holders + 0.5) / (holders + 0.5))


def _saturated(count: int, relative_length: float = 1) -> float:
    return count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * relative_length))


def _roughly_ordered(weighted: Sequence[tuple[float, _Holders]]) -> list[str]:
    """Return every body that has a stem: the best first, and of equals the newest."""
    scores = defaultdict[str, float](float)
    for rarity, holders in weighted:
        given = 0.0
        for count, numbers in holders.items():
            gain = rarity * _saturated(count) - given
            given += gain
            for number in numbers:
                scores[number] += gain
    newest_first = sorted(scores, reverse=True)  # They all have as many digits.
    return sorted(newest_first, key=scores.__getitem__, reverse=True)


def _selected(sql: Sql, selection: Selection, numbers: Sequence[str]) -> dict[str, int]:
    """Return the lengths of the first bodies that the selection has."""
    condition = conditions.of(selection)
    lengths: dict[str, int] = {}
    start, size = 0, _CANDIDATES
    while start < len(numbers) and len(lengths) < _CANDIDATES // 2:
        batch = [int(each) for each in numbers[start : start + size]]
        # The subquery keeps either planner from starting at the memory's versions.
        rows = sql.execute(
            "SELECT number, length FROM record_words"
            f" WHERE number IN ({placeholders(len(batch))}) AND part = 0 AND ("
            "  SELECT count(*) FILTER (WHERE " + condition.text + ")"
            "  FROM record_versions AS v WHERE v.body_number = record_words.number"
            " ) > 0",
            (*batch, *condition.values),
        )
        lengths |= {str(number): length for number, length in rows.fetchall()}
        start, size = start + size, min(size * 2, _MAX_BATCH)
    return lengths


def _scores(
    weighted: Sequence[tuple[float, _Holders]],
    lengths: Mapping[str, int],
    totals: Totals,
) -> Mapping[str, float]:
    average = totals.length / totals.bodies
    scores = defaultdict[str, float](float)
    for rarity, holders in weighted:
        counts = {
            number: count
            for count, numbers in holders.items()
            for number in filter(lengths.__contains__, numbers)
        }
        for number, count in counts.items():
            scores[number] += rarity * _saturated(count, lengths[number] / average)
    return scores
