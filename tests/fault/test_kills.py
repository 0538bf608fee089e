"""Processes are killed and paused under continuous ingest, queries, erasures and merges.

SCOII_FAULTS says how many faults each store gets.
"""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import grpc
import pytest

from harness import Site, pb, wait_until
from harness.cluster import Cluster
from harness.ledger import Ledger

FAULTS = int(os.environ.get("SCOII_FAULTS", "0"))
PASSING = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED"}


@contextmanager
def enduring():
    """Lets a call fail, but only in a way that tells the caller to try again."""
    try:
        yield
    except grpc.RpcError as error:
        if error.code().name not in PASSING:
            raise
        time.sleep(0.02)
    except ValueError as error:
        if "closed" not in str(error).lower():  # the channel of a server that was killed
            raise
        time.sleep(0.02)


class Traffic:
    def __init__(self, servers, ledger):
        self.servers, self.ledger = servers, ledger
        self.stop, self.audits = threading.Event(), 0

    def write(self, rng):
        """Half of the batches in doubt are sent again, and the others are left so."""
        batch = None
        while not self.stop.wait(0.005):
            if batch is None or rng.random() < 0.5:
                batch = self.ledger.next_batch()
            with enduring():
                self.ledger.send(rng.choice(self.servers), batch, timeout=2)
                batch = None

    def read(self, rng):
        while not self.stop.wait(0.05):
            with enduring():
                since = max(self.ledger.issued - 500, 0)
                self.ledger.audit(rng.choice(self.servers), since, timeout=2)
                self.audits += 1

    def erase(self, rng):
        """At most a fifth of the batches, so that however slow the rest is, most stay to audit."""
        erasures = 0
        while not self.stop.wait(0.2):
            if 5 * (erasures + 1) <= len(self.ledger.acknowledged):
                erasures += 1
                with enduring():
                    self.ledger.erase(rng.choice(self.servers), rng, timeout=5)

    def compact(self, rng):
        while not self.stop.wait(0.1):
            request = pb.CompactRequest(site=self.ledger.site, merge=rng.random() < 0.3)
            with enduring():
                rng.choice(self.servers).stub.Compact(request, timeout=10)


def pause(process, seconds):
    process.signal(signal.SIGSTOP)
    time.sleep(seconds)
    process.signal(signal.SIGCONT)


def endure(servers, faults, rng):
    """`faults` are pairs of a name and a function. Each is followed by a return to service."""
    ledger = Ledger(Site(servers[0], "mall").name)
    traffic = Traffic(servers, ledger)
    with ThreadPoolExecutor(6) as pool:
        tasks = [traffic.write] * 3 + [traffic.read, traffic.erase, traffic.compact]
        jobs = [pool.submit(task, random.Random(rng.random())) for task in tasks]

        def recovered(batches, audits):
            for job in jobs:
                if job.done():
                    job.result()
            return len(ledger.acknowledged) > batches + 12 and traffic.audits > audits

        try:
            for _, fault in faults:
                time.sleep(rng.random() * 0.3)
                fault()
                wait_until(partial(recovered, len(ledger.acknowledged), traffic.audits))
        finally:
            traffic.stop.set()
        for job in jobs:
            job.result()

    for server in servers:
        server.restart()
        assert ledger.audit(server) > 10 * len(faults)
    assert not servers[0].call("Check", site="mall").problems
    print(
        dict(Counter(name for name, _ in faults)),
        f"{len(ledger.acknowledged)} of {ledger.issued} batches acknowledged,",
        f"{traffic.audits} audits under way",
    )


def server_faults(servers, rng, count):
    def kill():
        server = rng.choice(servers)
        server.kill()
        server.start()

    def stop():
        pause(rng.choice(servers), rng.choice([0.1, 0.5, 2.5]))

    return [("pause", stop) if i % 3 == 1 else ("kill", kill) for i in range(count)]


def test_on_a_folder(start_server, rng):
    servers = [start_server()]
    endure(servers, server_faults(servers, rng, FAULTS or 12), rng)


def test_three_servers_on_hbase(start_server, new_store, hbase, rng):
    store = new_store("hbase")
    servers = [start_server(store=store) for _ in range(3)]

    def restart(daemon):
        daemon.kill()
        hbase.start()

    count = FAULTS or 10
    each = max(count // 20, 1)
    faults = each * [
        ("kill the gateway", lambda: restart(hbase.gateway)),
        ("pause the gateway", lambda: pause(hbase.gateway, 3)),
        ("kill HBase", lambda: restart(hbase.master)),
        ("pause HBase", lambda: pause(hbase.master, 3)),
    ]
    faults += server_faults(servers, rng, count - len(faults))
    rng.shuffle(faults)
    endure(servers, faults, rng)


@pytest.mark.cluster
def test_on_a_cluster(start_server, tmp_path, rng):
    """The regions that hold the site move, split and lose their servers."""
    with Cluster(tmp_path) as cluster:
        store = ["--hbase", cluster.address, "--table", "scoii"]
        servers = [start_server(store=store) for _ in range(2)]

        def administer(action):
            return cluster.administer(action, "scoii", rng.randrange(10**9))

        def holder():
            return cluster.region_servers[int(administer("locate"))]

        def kill():
            holder().kill()
            cluster.start()

        kinds: list = [
            (action, partial(administer, action)) for action in ("move", "split", "compact")
        ]
        kinds += [("kill a region server", kill), ("pause one", lambda: pause(holder(), 3))]
        faults = kinds * ((FAULTS or 10) // len(kinds))
        rng.shuffle(faults)
        endure(servers, faults, rng)
        for server in servers:
            server.stop()
