"""`uhpkit spec list`."""

from tests.support.generating import uhpkit


def test_list_names_the_bundled_versions():
    listing = uhpkit("spec", "list").stdout
    assert "UHP 2026-09-28  51 operations" in listing
    assert "Agent Plugins 1.0.0" in listing
