import pytest

from tests.check.faults import (
    conversations,
    core,
    environments,
    memories,
    tool_calls,
    versions,
)
from uhpkit._check.chapters import CHECKS

FAULTS = core.FAULTS | versions.FAULTS | conversations.FAULTS | memories.FAULTS
OFFICIAL = {"D": 5, "V": 3, "A": 2, "E": 4, "H": 4, "T": 15, "B": 6}
OFFICIAL |= {"S": 9, "C": 3, "X": 9, "F": 10, "R": 8, "P": 11, "EN": 9, "ME": 13}


def test_every_check_has_a_fault():
    """Those that need environments are tried in tests/system."""
    names = sorted(check.name for check in CHECKS)
    assert names == sorted([*FAULTS, *tool_calls.FAULTS, *environments.FAULTS])


def test_all_111_official_checks_are_mapped():
    wanted = {f"{k}-{n + 1:02}" for k, count in OFFICIAL.items() for n in range(count)}
    assert len(wanted) == 111
    assert {each for check in CHECKS for each in check.official} == wanted


@pytest.mark.parametrize("name", FAULTS)
def test_a_check_fails_on_its_fault(target, name):
    target.expect_failure(name, *FAULTS[name])
