import asyncio

import pytest

import uhpkit
from tests.check.faults.conversations import obedient_updates
from tests.check.targets import served
from uhpkit._check.fixtures.prompts import LONG, MEDIUM


async def paced(task):
    """An agent that takes just as long as each check needs, which keeps tests quick."""
    updates = obedient_updates(task)
    for update in updates:
        yield update
    if updates:
        return
    yield uhpkit.Text("one ")
    await asyncio.sleep({LONG: 2.2, MEDIUM: 0.7}.get(task.prompt, 0))
    yield uhpkit.Text("two")
    (task.workspace / "note.txt").write_text("ok")


@pytest.fixture(scope="module")
def _paced_target(tmp_path_factory):
    with served(tmp_path_factory.mktemp("data"), paced) as target:
        yield target


@pytest.fixture
def target(_paced_target):
    _paced_target.app.set_fault(None)
    return _paced_target


@pytest.fixture
def echo_target(tmp_path):
    with served(tmp_path) as target:
        yield target
