"""The fixtures. docs/testing.md describes them, and the variables that they read."""

import os
import random
import uuid
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness")

from harness import Server, Site  # noqa: E402
from harness.hbase import WatchedHBase  # noqa: E402

SEED = int(os.environ.get("SCOII_SEED", "1"))
STORES = ["folder", pytest.param("hbase", marks=pytest.mark.hbase)]


def unique(prefix):
    return f"{prefix}{uuid.uuid4().hex[:12]}"


def pytest_report_header():
    return f"SCOII_SEED={SEED}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Gives all that needs HBase to one worker, so that a run starts only one."""
    if config.option.markexpr != "cluster":
        items[:] = [item for item in items if not item.get_closest_marker("cluster")]
    for item in items:
        if "hbase" in item.fixturenames:
            item.add_marker("hbase")
        if item.get_closest_marker("hbase"):
            item.add_marker(pytest.mark.xdist_group("hbase"))


@pytest.fixture
def seed():
    print(f"SCOII_SEED={SEED}")
    return SEED


@pytest.fixture
def rng(seed, request):
    """Random numbers that depend only on the seed and the test's name."""
    return random.Random(f"{seed} {request.node.name.partition('@')[0]}")


@pytest.fixture(scope="session")
def hbase(tmp_path_factory):
    with WatchedHBase(tmp_path_factory.mktemp("hbase")) as started:
        yield started


@pytest.fixture(scope="session")
def new_store(request, tmp_path_factory):
    """Makes the arguments of scoiid for an empty store: "folder" or "hbase"."""

    def make(kind="folder"):
        if kind == "folder":
            return ["--data", tmp_path_factory.mktemp("store") / "data"]
        gateway = os.environ.get("SCOII_TEST_HBASE") or request.getfixturevalue("hbase").address
        return ["--hbase", gateway, "--table", unique("default:test_")]

    return make


@pytest.fixture(params=STORES)
def store_kind(request):
    """Runs the test once for each kind of store."""
    return request.param


@pytest.fixture
def start_server(new_store, tmp_path_factory):
    """Starts a server of the test's own, on `store` or in a new folder."""
    with ExitStack() as started:

        def start(*arguments, store=None, **options):
            log = tmp_path_factory.mktemp("scoiid") / "log"
            server = Server(log, store or new_store(), *arguments, **options)
            started.callback(server.stop)
            server.start()
            return server

        yield start


@pytest.fixture(scope="session")
def shared_server(new_store, tmp_path_factory):
    """Gives the one server that the tests share on a kind of store."""
    servers: dict[str, Server] = {}
    with ExitStack() as started:

        def get(kind):
            if kind not in servers:
                servers[kind] = Server(tmp_path_factory.mktemp("scoiid") / "log", new_store(kind))
                started.callback(servers[kind].stop)
            if not servers[kind].running:
                servers[kind].start()
            return servers[kind]

        yield get


def lend(server):
    yield server
    server.assert_running()


@pytest.fixture
def server(shared_server):
    """The shared server on a folder."""
    yield from lend(shared_server("folder"))


@pytest.fixture
def each_server(shared_server, store_kind):
    """The shared server on each kind of store in turn."""
    yield from lend(shared_server(store_kind))


@pytest.fixture
def name():
    """A name that no site has."""
    return unique("site-")


@pytest.fixture
def site(server, name):
    """An empty site in metres, on a folder."""
    return Site(server, name)


@pytest.fixture
def each_site(each_server, name):
    """An empty site in metres, on each kind of store in turn."""
    return Site(each_server, name)
