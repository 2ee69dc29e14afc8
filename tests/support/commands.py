"""Ways to run and check the commands that call a server."""

import json
from contextlib import contextmanager, nullcontext

from tests.support.clients import Mock, connected, discovery
from tests.support.generating import uhpkit
from tests.support.processes import KEY

ESCAPE = "\x1b]0;title\a\x9b2J\r"


def aim_at(url, monkeypatch):
    monkeypatch.setenv("UHP_BASE_URL", str(url))
    monkeypatch.setenv("UHP_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")


@contextmanager
def mocked(monkeypatch, **capabilities):
    """Give every command a client of a mock."""
    mock = Mock({"/v1/uhp": discovery(**capabilities)})
    with connected("blocking", mock) as client:
        monkeypatch.setattr("uhpkit_cli.remote.Client", lambda *_: nullcontext(client))
        yield mock


def printed(*arguments, **options):
    result = uhpkit(*arguments, **options)
    assert result.exit_code == 0, result.output
    return result.stdout


def as_json(*arguments):
    return json.loads(printed(*arguments, "--json"))


def complaint(*arguments, **options):
    result = uhpkit(*arguments, **options)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "") and line.startswith("error: ")
    return line
