"""`uhpkit check` against a server that has environments."""

import logging
import re

import pytest

import uhpkit
from tests.check.faults.core import TASK
from tests.check.faults.environments import (
    CREATE_ENVIRONMENT,
    FAULTS,
    LOOKUP,
    prompting,
)
from tests.check.faults.injection import InjectedReply, answering, ignoring, on, setting
from tests.check.targets import served
from tests.support.processes import KEY
from tests.support.projects import ROOT, Project
from tests.support.wire import Wire


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    index = tmp_path_factory.mktemp("index") / "simple"
    (index / "pip").mkdir(parents=True)
    (index / "pip/index.html").write_text('<a href="pip-1.0-py3-none-any.whl">pip</a>')
    folder, shell = tmp_path_factory.mktemp("data"), uhpkit.command_harness("sh")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIP_INDEX_URL", index.as_uri())
        with served(folder, shell, environments=True) as target:
            yield target


def listed(target):
    target.app.set_fault(None)
    with Wire(target.url, KEY) as wire:
        return [each["id"] for each in wire.ok("GET", ROOT)["environments"]]


def test_our_server_passes_and_is_left_clean(target, caplog):
    caplog.set_level(logging.INFO, "uhpkit.check")
    before = listed(target)
    report = target.check("environments", "isolation.environments")
    assert not report.failures and not report.skips, report
    announced = re.search(r"up to (\d+) tasks", caplog.messages[0])[1]
    assert int(announced) == len(target.app.task_ids)
    assert listed(target) == before and caplog.messages[-1] == "Cleaning up."


@pytest.mark.parametrize("name", FAULTS)
def test_a_check_fails_on_its_fault(target, name):
    target.expect_failure(name, *FAULTS[name])


@pytest.mark.parametrize(
    ("name", "evidence", "fault"),
    [
        (
            "all-or-none",
            "environment_not_found",
            answering("GET /environments/*/versions", 404, {"error": {}}),
        ),
        ("read-only", "found no project", ignoring(TASK, "metadata")),
    ],
)
def test_a_missing_part_is_a_failure(target, name, evidence, fault):
    target.expect_failure(f"environments.{name}", evidence, fault)


def test_an_agent_that_only_repeats_things_proves_nothing(target):
    echoing = prompting(lambda prompt: f"cat /env/*/*.sh - <<'END'\n{prompt}\nEND")
    report = target.check("environments.read-only", "ENV-15", fault=echoing)
    assert [each.evidence for each in report.skips] == [
        "the agent ran no shell command"
    ] * 3
    assert not report.failures


def test_the_package_check_is_optional(target):
    assert len(target.check("EN-09", fault=answering(LOOKUP, 404)).skips) == 2
    [skip] = target.check(
        "environments.package-check", fault=setting(LOOKUP, exists=None)
    ).skips
    assert "gave no pip" in skip.evidence


def test_an_environment_that_we_did_not_make_is_never_changed(target):
    target.app.set_fault(None)
    with Wire(target.url, KEY) as wire:
        theirs = Project(wire).read()

    @on(CREATE_ENVIRONMENT)
    async def gives_theirs(request, app):
        return InjectedReply(200, theirs)

    assert target.check("environments.delete", fault=gives_theirs).failures
    assert {each.method for each in target.app.requests} == {"GET", "POST"}
