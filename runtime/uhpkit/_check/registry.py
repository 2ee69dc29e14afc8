"""Declares checks, and the scenarios whose results they share."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

SECOND_KEY = "second_key"
"""A need that the user meets. Others are capabilities, or the oldest usable version."""

Action = Callable[..., Awaitable[Any]]


@dataclass(frozen=True, eq=False)
class Step:
    """Runs at most once, and is passed the server and the results of `given`."""

    action: Action
    given: Sequence["Step"]
    needs: Sequence[str]
    tasks: int
    """How many it starts itself, on a server that refuses what it should."""

    def with_given(self) -> Iterator["Step"]:
        for step in self.given:
            yield from step.with_given()
        yield self

    @property
    def all_needs(self) -> list[str]:
        return sorted({need for step in self.with_given() for need in step.needs})


@dataclass(frozen=True, eq=False)
class Check(Step):
    """Returns the evidence for a pass, or raises `Failed` or `Skipped`."""

    chapter: str
    rule: str
    official: Sequence[str]

    @property
    def name(self) -> str:
        return f"{self.chapter}.{self.action.__name__.replace('_', '-')}"

    @property
    def summary(self) -> str:
        return self.action.__doc__ or ""


def scenario(*given: Step, needs: str = "", tasks: int = 0) -> Callable[[Action], Step]:
    return lambda action: Step(action, given, needs.split(), tasks)


class Chapter:
    """Its checks run in the order of their definition."""

    def __init__(self, name: str, *, needs: str = "") -> None:
        self.checks: list[Check] = []
        self._name = name
        self._needs = needs.split()

    def check(
        self,
        rule: str,
        *given: Step,
        official: str = "",
        needs: str = "",
        tasks: int = 0,
    ) -> Callable[[Callable[..., Awaitable[str]]], None]:
        def register(action: Action) -> None:
            all_needs = self._needs + needs.split()
            self.checks.append(
                Check(
                    action, given, all_needs, tasks, self._name, rule, official.split()
                )
            )

        return register


def count_tasks(checks: Sequence[Check]) -> int:
    steps = {step for check in checks for step in check.with_given()}
    return sum(step.tasks for step in steps)
