from tests.support.projects import Project
from tests.support.stores import read_format_1, read_format_2, restore


def test_a_store_from_before_environments_gains_them(start, data_dir):
    restore(data_dir, "format-1.sql")
    read_format_1(wire := start(sandbox=True))
    assert Project(wire).build()["version"] == 1


def test_a_store_of_format_2_keeps_its_environments(start, data_dir):
    restore(data_dir, "format-2.sql")
    read_format_2(start(sandbox=True))
