"""All checks, in the order in which they run.

A chapter is the module or package of its name, here, in `execution` or in
`conversations`. A new one is a module with a `chapter`, which must be listed below.
"""

import difflib
from collections.abc import Sequence

from uhpkit._check.chapters import (
    access,
    discovery,
    errors,
    files,
    harness_keys,
    harnesses,
    isolation,
    plugins,
    sessions,
    sharing,
)
from uhpkit._check.chapters.conversations import branches, history, questions, resume
from uhpkit._check.chapters.environments import builds, sources
from uhpkit._check.chapters.environments import tasks as environment_tasks
from uhpkit._check.chapters.execution import idempotency, interruptions, streams, tasks
from uhpkit._check.chapters.memories import agents, facts, records, searches, tree
from uhpkit._check.chapters.memories import grants as memory_grants
from uhpkit._check.declarations import Check
from uhpkit_api.errors import ArgumentError

_CHAPTERS = (
    discovery.chapter,
    access.chapter,
    errors.chapter,
    harnesses.chapter,
    harness_keys.chapter,
    tasks.chapter,
    streams.chapter,
    sessions.chapter,
    interruptions.chapter,
    idempotency.chapter,
    files.chapter,
    questions.chapter,
    resume.chapter,
    history.chapter,
    branches.chapter,
    sharing.chapter,
    plugins.chapter,
    sources.chapter,
    builds.chapter,
    environment_tasks.chapter,
    tree.chapter,
    records.chapter,
    facts.chapter,
    searches.chapter,
    agents.chapter,
    memory_grants.chapter,
    # It is last, as on a faulty server the second key deletes what other checks share.
    isolation.chapter,
)
CHECKS = tuple(check for chapter in _CHAPTERS for check in chapter.checks)


def select(only: Sequence[str]) -> list[Check]:
    """Pick the checks that match any name, chapter, rule or official id in `only`.

    If `only` is empty, all are picked.
    """
    labels = {c: {c.name, c.chapter, c.rule, *c.official} for c in CHECKS}
    known = set().union(*labels.values())
    for label in only:
        if label not in known:
            near = difflib.get_close_matches(label, sorted(known), 1)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise ArgumentError(f"no check matches {label!r}{hint}")
    return [check for check in CHECKS if not only or labels[check] & set(only)]
