"""Describes what uhpkit has released, one line for each fact that a program can rely on.

The lines are held against a record in `tests/fixtures/surface`, which may only grow.
"""

from tests.support import FIXTURES

RECORDS = FIXTURES / "surface"


def read_record(file):
    return set(file.read_text(encoding="utf-8").splitlines())


def check_record(file, entries, *, may_add):
    """Fail unless the entries are those in the file, after adding new ones if allowed."""
    recorded, entries = read_record(file), set(entries)
    removed, added = sorted(recorded - entries), sorted(entries - recorded)
    if removed:
        lines = [f"- {each}" for each in removed] + [f"+ {each}" for each in added]
        heading = "These were released, so they must not be removed or changed:"
        raise AssertionError("\n".join([heading, *lines]))
    if added and not may_add:
        heading = "To release these for good, run this test with --record-surface:"
        raise AssertionError("\n".join([heading, *(f"+ {each}" for each in added)]))
    if added:
        text = "".join(f"{each}\n" for each in sorted(entries))
        file.write_text(text, encoding="utf-8", newline="\n")
