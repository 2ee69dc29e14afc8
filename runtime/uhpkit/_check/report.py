"""The results of a run."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Result:
    """One check's outcome. The evidence is one printable line that holds no key."""

    name: str
    rule: str
    outcome: Literal["pass", "fail", "skip"]
    evidence: str

    def __str__(self) -> str:
        return f"{self.outcome.upper()} {self.name} [{self.rule}]: {self.evidence}"


@dataclass(frozen=True, repr=False)
class Report:
    """The results of all checks that ran.

    As text, it lists the failures and the skips, and then the totals.
    """

    results: tuple[Result, ...]

    @property
    def failures(self) -> tuple[Result, ...]:
        """The results of the checks that failed."""
        return tuple(each for each in self.results if each.outcome == "fail")

    @property
    def skips(self) -> tuple[Result, ...]:
        """The results of the checks that verified nothing."""
        return tuple(each for each in self.results if each.outcome == "skip")

    def __str__(self) -> str:
        return "\n".join([*map(str, self.failures + self.skips), format_totals(self)])

    # pytest shows the repr of an assertion's message.
    __repr__ = __str__


def format_totals(report: Report) -> str:
    """The last line of a text report, which counts the outcomes."""
    failed, skipped = len(report.failures), len(report.skips)
    passed = len(report.results) - failed - skipped
    return (
        f"{passed} passed, {failed} failed, {skipped} skipped. "
        "A skip verifies nothing, and this is no statement of conformance."
    )
