import pytest

from tests.support.cluster import Cluster


@pytest.fixture
def deployment():
    return "cluster"


@pytest.fixture
def cluster(tmp_path, database_url):
    with Cluster(tmp_path, database_url) as cluster:
        yield cluster
