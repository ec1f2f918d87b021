import contextlib
import threading

import pytest
from harness import ROOT
from harness.daemon import Daemon
from harness.postgres import Cluster
from receiving import Receiver


@pytest.fixture(scope="session")
def cluster():
    cluster = Cluster()
    yield cluster
    cluster.remove()


@pytest.fixture(scope="module")
def fragile():
    """A cluster that tests may restart."""
    cluster = Cluster()
    yield cluster
    cluster.remove()


@pytest.fixture(scope="session")
def pg(cluster):
    """The shared daemon's own database."""
    return cluster.create_database()


@pytest.fixture(scope="session")
def warehouse(cluster):
    """A second database: the shared daemon's read-only connection `hr` and read-write `dw`."""
    return cluster.create_database()


@pytest.fixture(scope="session")
def shared_daemon(pg, warehouse):
    daemon = Daemon(database_url=pg.url, source_hr=warehouse.url, target_dw=warehouse.url)
    yield daemon
    daemon.stop()


@pytest.fixture
def api(shared_daemon):
    yield shared_daemon.api
    assert shared_daemon.process.poll() is None, f"the daemon died:\n{shared_daemon.log[-8000:]}"


@pytest.fixture
def start_daemon(cluster):
    """Starts daemons that stop with the test. Without `database_url` each gets a new database, as `.pg`."""
    with contextlib.ExitStack() as stack:

        def start(*flags, **settings):
            database = None if "database_url" in settings else cluster.create_database()
            daemon = Daemon(*flags, **{"database_url": database and database.url} | settings)
            daemon.pg = database
            stack.callback(daemon.stop)
            return daemon

        yield start


@pytest.fixture
def store(cluster):
    """A new database for sources and targets."""
    return cluster.create_database()


@pytest.fixture
def daemon(start_daemon, store):
    """A test's own daemon, with `store` as its `hr` and `dw`."""
    return start_daemon(source_hr=store.url, target_dw=store.url)


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture(scope="session")
def shared():
    """Public files that are kept beside the repository."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder
