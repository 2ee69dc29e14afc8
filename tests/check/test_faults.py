import pytest

from tests.check.faults import FAULTS
from uhpkit._check.chapters import CHECKS

OFFICIAL = {"D": 5, "V": 3, "A": 2, "E": 4, "H": 4, "T": 10}
OFFICIAL |= {"S": 9, "C": 3, "X": 8, "F": 8, "R": 8, "P": 10}


def test_every_check_has_a_fault():
    assert [check.name for check in CHECKS] == list(FAULTS)


def test_all_74_official_checks_are_mapped():
    wanted = {f"{k}-{n + 1:02}" for k, count in OFFICIAL.items() for n in range(count)}
    assert len(wanted) == 74
    assert {each for check in CHECKS for each in check.official} == wanted


@pytest.mark.parametrize("name", FAULTS)
def test_a_check_fails_on_its_fault(target, name):
    evidence, fault = FAULTS[name]
    [result] = target.check(name, fault=fault, timeout=20).results
    assert result.outcome == "fail", result
    assert evidence in result.evidence
    assert not result.evidence.startswith("in "), "it never got as far as its own rule"
