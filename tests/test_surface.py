"""What has been released must keep working, so it is held against a record.

To release an addition, run these with `--record-surface`, which can only add to the
record. What needs a sandbox or a cluster is in tests/system/cluster/test_surface.py.
"""

import pytest

import uhpkit
import uhpkit_api
from tests.support import surface
from tests.support.surface import commands, python, server, settings


@pytest.mark.parametrize("package", [uhpkit, uhpkit_api], ids=lambda p: p.__name__)
def test_the_python_api_is_as_released(check_surface, package):
    check_surface(package.__name__, python.entries(package))


def test_the_commands_are_as_released(check_surface):
    check_surface("commands", commands.entries())


def test_the_settings_are_as_released(check_surface):
    check_surface("settings", settings.entries())


def test_the_routes_and_metrics_are_as_released(check_surface, start):
    wire = start(metrics_token="scraper")
    wire.run("hi")
    check_surface("server", server.entries(wire.base_url, "scraper"))


@pytest.fixture
def record(tmp_path):
    file = tmp_path / "record.txt"
    file.write_text("b: old\n")
    return file


def test_an_addition_fails_until_it_is_recorded(record):
    with pytest.raises(AssertionError, match=r"\+ a: new"):
        surface.check_record(record, ["b: old", "a: new"], may_add=False)
    surface.check_record(record, ["b: old", "a: new"], may_add=True)
    assert record.read_text() == "a: new\nb: old\n"


@pytest.mark.parametrize("entries", [[], ["b: changed"]])
def test_a_removal_or_a_change_cannot_be_recorded(record, entries):
    with pytest.raises(AssertionError, match="- b: old"):
        surface.check_record(record, entries, may_add=True)
    assert record.read_text() == "b: old\n"
