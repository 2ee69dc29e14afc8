"""Decorators that declare checks, and the scenarios whose results checks share."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

SECOND_KEY = "second_key"
"""In `needs`, it asks for a second principal's API key."""

AsyncFunction = Callable[..., Awaitable[Any]]


@dataclass(frozen=True, eq=False)
class Scenario:
    """Work on the server that is done at most once in a run, as tasks cost money."""

    function: AsyncFunction
    """It is called with the server, and then the result of each scenario in `given`."""
    given: Sequence["Scenario"]
    needs: Sequence[str]
    """Capabilities, the oldest version that has the rule, or `SECOND_KEY`."""
    tasks: int
    """How many tasks the function starts, on a server that refuses what it should."""

    def walk(self) -> Iterator["Scenario"]:
        """Yield each scenario that this one depends on, and then itself."""
        for each in self.given:
            yield from each.walk()
        yield self

    @property
    def all_needs(self) -> list[str]:
        """Its own needs, and those of the scenarios that it depends on."""
        return sorted({need for each in self.walk() for need in each.needs})


@dataclass(frozen=True, eq=False)
class Check(Scenario):
    """A scenario that tests one rule, and returns the evidence for a pass."""

    chapter: str
    rule: str
    official: Sequence[str]
    """The ids of the official suite's checks that it covers."""

    @property
    def name(self) -> str:
        """The name in reports, such as `tasks.model-named`."""
        return f"{self.chapter}.{self.function.__name__.replace('_', '-')}"


def scenario(
    *given: Scenario, needs: str = "", tasks: int = 0
) -> Callable[[AsyncFunction], Scenario]:
    """Declare a function as a `Scenario`. `needs` is a space-separated list.

    Users see the function's name, in the evidence of the checks that it makes fail.
    """
    return lambda function: Scenario(function, given, needs.split(), tasks)


class Chapter:
    """A named group of checks, which run in the order of their definition."""

    def __init__(self, name: str, *, needs: str = "") -> None:
        self.checks: list[Check] = []
        self._name = name
        self._needs = needs.split()

    def check(
        self,
        rule: str,
        *given: Scenario,
        official: str = "",
        needs: str = "",
        tasks: int = 0,
    ) -> Callable[[Callable[..., Awaitable[str]]], None]:
        """Declare a function as a `Check` of a rule in docs/rules.md.

        `official` and `needs` are space-separated lists. The check also has the needs
        of its chapter.
        """
        all_needs = self._needs + needs.split()
        ids = official.split()

        def register(function: AsyncFunction) -> None:
            check = Check(function, given, all_needs, tasks, self._name, rule, ids)
            self.checks.append(check)

        return register


def count_tasks(checks: Sequence[Check]) -> int:
    """Count the tasks that these checks and their scenarios start."""
    scenarios = {each for check in checks for each in check.walk()}
    return sum(each.tasks for each in scenarios)
