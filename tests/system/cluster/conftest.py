import pytest

from tests.support import first_release
from tests.support.cluster import Cluster

collect_ignore = [] if first_release.is_in_history() else ["test_upgrade.py"]


@pytest.fixture
def deployment():
    return "cluster"


@pytest.fixture
def cluster(tmp_path, database_url):
    with Cluster(tmp_path, database_url) as cluster:
        yield cluster
