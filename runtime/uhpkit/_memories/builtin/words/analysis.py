"""Turns text in any script into the stems by which it is found.

Stems are stored, so a change to what this module returns is a change of the store's format.
"""

import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

import Stemmer

from uhpkit._memories.builtin.words.stop_words import STOP_WORDS

_MAX_WORD_LENGTH = 64

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Thai, Lao, Tibetan, Myanmar, Khmer and kana have no spaces. Korean joins words to particles.
_UNSPACED = (
    f"{_HAN}\u0e00-\u109f\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf\u3040-\u30ff"
    "\u31f0-\u31ff\ua000-\ua48f\ua980-\ua9df\uac00-\ud7a3"
)
_IS_HAN = re.compile(f"[{_HAN}]").match
_IS_HANGUL = re.compile("[\uac00-\ud7a3]").match

# A word's language is not known, so each script has the stemmer of its most used one.
_LANGUAGES = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "ARMENIAN": "armenian",
    "TAMIL": "tamil",
}

_OPTIONAL_MARKS = re.compile(
    "(?<!\u0438)\u0306|[\u0300-\u0305\u0307-\u036f]"  # Accents, but for the short i.
    "|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]"  # Hebrew points.
    "|[\u0610-\u061a\u0640\u064b-\u065f\u0670\u093c]"  # Arabic vowels, and the nukta.
    "|[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # Invisible.
)
# Unicode does not take these apart.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
    | {"\u2019": "'", "\u02bc": "'"}
)


class _Patterns(NamedTuple):
    word: re.Pattern[str]
    """Its groups are a run of an unspaced script, and any other word or a symbol."""
    letter: re.Pattern[str]
    piled_marks: re.Pattern[str]


class _Stemmers(threading.local):
    """A stemmer has state, so each thread has its own."""

    def __init__(self) -> None:
        self.by_script = {
            script: Stemmer.Stemmer(language, 0)
            for script, language in _LANGUAGES.items()
        }


_stemmers = _Stemmers()


def stems_of_record(text: str) -> Counter[str]:
    """Return how often a text has each stem. No stem holds ASCII but letters and digits."""
    stems = Counter[str]()
    for (run, word), count in Counter(_words(text)).items():
        if word:
            stems[_stem(word)] += count
            continue
        letters = _patterns().letter.findall(run)
        for stem in chain(letters, _pairs(letters)):
            stems[stem] += count
    return stems


def stems_of_query(text: str) -> list[str]:
    """Return the stems to look for, each once. Stop words count only if there is no other."""
    stems, stop_words = [], []
    for run, word in dict.fromkeys(_words(text)):
        if word in STOP_WORDS:
            stop_words.append(_stem(word))
        elif word:
            stems.append(_stem(word))
        else:
            letters = _patterns().letter.findall(run)
            stems += _pairs(letters)
            # A Chinese character is often a word, as is a Korean syllable before a particle.
            stems += filter(_IS_HAN, letters)
            if len(letters) == 1 or _IS_HANGUL(run):
                stems.append(letters[0])
    return list(dict.fromkeys(stems or stop_words))


def _words(text: str) -> Iterator[tuple[str, str]]:
    for match in _patterns().word.finditer(_folded(text)):
        yield match[1], match[2]


def _pairs(letters: list[str]) -> Iterator[str]:
    return map("".join, pairwise(letters))


def _folded(text: str) -> str:
    """Return text without the differences of case, accent and width."""
    if text.isascii():
        return text.lower()
    # Normalising takes time by the square of the number of marks on one letter.
    text = _patterns().piled_marks.sub(r"\1", text)
    text = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", text).translate(_PLAIN_LETTERS)


def _stem(word: str) -> str:
    word = word[:_MAX_WORD_LENGTH]
    script = unicodedata.name(word[0], "").partition(" ")[0]
    stemmer = _stemmers.by_script.get(script)
    stem: str = stemmer.stemWord(word) if stemmer else word
    # In "l'école" the word is the longest part, and in "Zoë's" the stemmer has cut it.
    return max((stem or word).split("'"), key=len)


@cache
def _patterns() -> _Patterns:
    """Build the patterns on first use, since `re` has no class for marks or symbols."""
    by_category = defaultdict[str, list[str]](list)
    for character in map(chr, range(0x20000)):
        by_category[unicodedata.category(character)].append(character)
    marks = "".join(_ranges(by_category[each]) for each in ("Mn", "Mc", "Me"))
    symbols = _ranges(by_category["So"])
    mark = f"(?:(?![\0-\u02ff])[{marks}])"
    unspaced = rf"(?=\w)[{_UNSPACED}]{mark}*"
    spaced = rf"(?:[^\W_{_UNSPACED}]+{mark}*)+"
    return _Patterns(
        word=re.compile(
            f"((?:{unspaced})+)|({spaced}(?:'{spaced})*|(?![\0-\x7f])[{symbols}])"
        ),
        letter=re.compile(unspaced),
        piled_marks=re.compile(
            f"((?:{mark}|[\uff9e\uff9f]){{8}})(?:{mark}|[\uff9e\uff9f])+"
        ),
    )


def _ranges(characters: list[str]) -> str:
    """Return sorted characters as the inside of a character class."""
    present = set(map(ord, characters))
    firsts = (each for each in characters if ord(each) - 1 not in present)
    lasts = (each for each in characters if ord(each) + 1 not in present)
    return "".join(f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
