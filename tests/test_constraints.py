"""constraints.txt agrees with pyproject.toml. If not, run scripts/update-constraints."""

import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT


def test_each_dependency_has_a_tested_version_in_its_range():
    tested = {}
    for line in (ROOT / "constraints.txt").read_text().splitlines():
        if not line.startswith("#"):
            pin = Requirement(line)
            [exact] = pin.specifier
            assert exact.operator == "==", line
            tested.setdefault(pin.name, []).append(exact.version)

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for declared in map(Requirement, group):
            if declared.name != "uhpkit":
                versions = tested[canonicalize_name(declared.name)]
                assert all(each in declared.specifier for each in versions), declared
