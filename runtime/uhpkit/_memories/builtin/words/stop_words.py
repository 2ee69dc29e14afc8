"""The English words that give a question its form and say nothing of its subject.

They are indexed like any other, so this list may change without a change of format. Those
that are also names or nouns, such as "may", "will" and "us", are left to their frequency.
"""

_KINDS = (
    "a an the this that these those some any each such",
    "i me my you your he him his she her it its we our they them their",
    "what which who whom whose when where why how",
    "am is are was were be been being do does did has have had having",
    "would should could shall",
    "about as at by for from in into of on to with",
    "and but or nor if so than then there not",
    "i'm i've it's that's what's who's where's there's don't doesn't didn't isn't",
)
STOP_WORDS = frozenset(word for kind in _KINDS for word in kind.split())
