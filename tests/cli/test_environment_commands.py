"""`uhpkit env`, against a server whose builds go as a test says."""

import pytest

from tests.support.commands import ESCAPE, aim_at, complaint, mocked
from tests.support.generating import uhpkit

ENVIRONMENT = {"id": "henv_1", "name": "Shop", "slug": "shop", "mount": "/env/shop"}


@pytest.fixture
def mock(monkeypatch):
    aim_at("http://127.0.0.1", monkeypatch)
    with mocked(monkeypatch, environments=True) as mock:
        listed = [ENVIRONMENT | {"status": "building"}]
        mock.answers["/v1/environments"] = {"environments": listed}
        versions = [{"version": 2, "status": "building"}]
        mock.answers["/v1/environments/henv_1/versions"] = {"versions": versions}
        yield mock


def test_a_log_is_followed_to_its_failure(mock):
    stages = iter(
        {"id": "henv_1", "version": 2, "status": status, "log": log, "error": "Broke."}
        for status, log in (
            ("building", "one\n"),
            ("building", "one\ntw"),
            ("failed", f"one\ntwo{ESCAPE}"),
        )
    )
    mock.answers["/v1/environments/henv_1/builds/2"] = lambda _: next(stages)
    glance = uhpkit("env", "logs", "Shop")
    assert (glance.exit_code, glance.stdout) == (0, "one\n")
    assert "still building" in glance.stderr
    followed = uhpkit("env", "logs", "shop", "--follow")
    assert followed.stdout == "one\ntwo\\x1b]0;title\\x07\\x9b2J\n"
    assert (followed.exit_code, followed.stderr) == (1, "Version 2 failed. Broke.\n")


def test_an_environment_that_was_never_built_has_no_log(mock):
    mock.answers["/v1/environments/henv_1/versions"] = {"versions": []}
    assert "never been built" in complaint("env", "logs", "shop")
    assert "no environment" in complaint("env", "logs", "other")
