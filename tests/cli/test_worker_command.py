"""`uhpkit worker`, as far as it goes without PostgreSQL."""

from tests.support.generating import uhpkit as command


def test_a_worker_needs_a_database(tmp_path):
    result = command("worker", "--data-dir", tmp_path)
    assert result.exit_code == 2 and "--database" in result.stderr
