"""All checks. A new chapter is a module with a `chapter`, listed here."""

import difflib
from collections.abc import Sequence

from uhpkit._check.chapters import (
    access,
    discovery,
    environment_builds,
    environment_tasks,
    environments,
    errors,
    files,
    harness_writes,
    harnesses,
    idempotency,
    interruptions,
    isolation,
    plugins,
    sessions,
    sharing,
    streams,
    tasks,
    tool_calls,
)
from uhpkit._check.registry import Check
from uhpkit_api.errors import ArgumentError

_CHAPTERS = (
    discovery.chapter,
    access.chapter,
    errors.chapter,
    harnesses.chapter,
    harness_writes.chapter,
    tasks.chapter,
    tool_calls.tasks_chapter,
    streams.chapter,
    sessions.chapter,
    interruptions.chapter,
    idempotency.chapter,
    files.chapter,
    sharing.chapter,
    plugins.chapter,
    tool_calls.plugins_chapter,
    environments.chapter,
    environment_builds.chapter,
    environment_tasks.chapter,
    # Last: where it finds a fault, the stranger destroys what the others share.
    isolation.chapter,
)
CHECKS = tuple(check for chapter in _CHAPTERS for check in chapter.checks)


def select(only: Sequence[str]) -> list[Check]:
    labels = {c: {c.name, c.chapter, c.rule, *c.official} for c in CHECKS}
    known = set().union(*labels.values())
    for label in only:
        if label not in known:
            near = difflib.get_close_matches(label, sorted(known), 1)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise ArgumentError(f"no check matches {label!r}{hint}")
    return [check for check in CHECKS if not only or labels[check] & set(only)]
