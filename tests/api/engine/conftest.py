"""These tests need a real Trino, which `scripts/test --trino` starts and names in TRINO_URL."""

import os

import pytest
from harness.daemon import Daemon
from harness.trino import Lake
from trino_front import Front


@pytest.fixture(scope="session")
def trino_url():
    return os.environ.get("TRINO_URL") or pytest.skip("needs Trino: scripts/test --trino")


@pytest.fixture(scope="session")
def lake(trino_url):
    """The connection `lake` of the daemon behind `api`."""
    return Lake(trino_url)


@pytest.fixture(scope="session")
def engine_daemon(lake, cluster, warehouse):
    daemon = Daemon(database_url=cluster.create_database().url, target_lake=lake.url, target_dw=warehouse.url)
    yield daemon
    daemon.stop()


@pytest.fixture
def api(engine_daemon):
    yield engine_daemon.api
    assert engine_daemon.process.poll() is None, f"the daemon died:\n{engine_daemon.log[-8000:]}"


@pytest.fixture
def front(lake):
    with Front(lake) as front:
        yield front
