"""Numbered fixes, and a record of which of them were acknowledged."""

import random
import threading
from collections import Counter
from collections.abc import Iterable
from itertools import count

import numpy as np

from .api import pb, window
from .server import Server

T0 = 1_700_000_000_000
BATCH = 50


class Ledger:
    """The fix number n is at the time T0 + n and at x = n mm. Any thread may use it."""

    def __init__(self, site: str) -> None:
        self.site = site
        self._numbers = count()
        self._acknowledged: list[int] = []
        self._attempts: Counter[int] = Counter()
        self._doomed: set[int] = set()  # batches whose erasure has been asked for
        self._erased: set[int] = set()  # those for which it was acknowledged
        self._lock = threading.Lock()
        self.issued = 0

    def next_batch(self) -> int:
        with self._lock:
            self.issued = next(self._numbers) + 1
            return self.issued - 1

    def send(self, server: Server, batch: int, timeout: float = 5) -> None:
        """Records the batch only if it is acknowledged."""
        first = batch * BATCH
        with self._lock:
            self._attempts[batch] += 1
        columns = pb.FixColumns(
            objects=[f"tag {batch % 7}"],
            time_delta_ms=[T0 + first] + [1] * (BATCH - 1),
            x=range(first, first + BATCH),
            y=[0] * BATCH,
        )
        request = pb.IngestBatchRequest(site=self.site, columns=columns)
        assert server.stub.IngestBatch(request, timeout=timeout).receipt.accepted == BATCH
        with self._lock:
            self._acknowledged.append(batch)

    def erase(self, server: Server, rng: random.Random, timeout: float = 5) -> None:
        """Erases the window of a recent batch. It must have been sent only once: an attempt that
        timed out may still arrive, and would rightly bring the fixes back."""
        with self._lock:
            settled = [batch for batch in self._acknowledged[-200:] if self._attempts[batch] == 1]
            if not settled:
                return
            batch = rng.choice(settled)
            self._doomed.add(batch)
        during = window(T0 + batch * BATCH, T0 + (batch + 1) * BATCH)
        server.stub.Erase(pb.EraseRequest(site=self.site, window=during), timeout=timeout)
        with self._lock:
            self._erased.add(batch)

    @property
    def acknowledged(self) -> list[int]:
        with self._lock:
            return list(self._acknowledged)

    def audit(self, server: Server, since: int = 0, timeout: float = 60) -> int:
        """Fails unless each acknowledged fix of the batches from `since` on is there exactly once,
        and nothing that was erased or never sent. Returns how many batches it looked for."""
        owed = [batch for batch in self.acknowledged if batch >= since]
        with self._lock:
            erased = list(self._erased)
        found = np.sort(np.concatenate(list(self._numbers_in(server, since * BATCH, timeout))))
        with self._lock:
            owed = [batch for batch in owed if batch not in self._doomed]
        assert (np.diff(found) > 0).all(), "a fix is there twice"
        assert (found < self.issued * BATCH).all(), "a fix was never sent"
        sizes = np.bincount(found // BATCH, minlength=self.issued)
        assert not [batch for batch in owed if sizes[batch] != BATCH], "acknowledged fixes are lost"
        assert not [batch for batch in erased if sizes[batch]], "erased fixes are back"
        return len(owed)

    def _numbers_in(self, server: Server, first: int, timeout: float) -> Iterable[np.ndarray]:
        request = pb.WithinQueryRequest(site=self.site, list=True)
        request.window.begin.FromMilliseconds(T0 + first)
        request.window.end.FromMilliseconds(T0 + 2**31)
        while True:
            reply = server.stub.WithinQuery(request, timeout=timeout)
            numbers = np.array(reply.list.x, np.int64)
            assert (np.cumsum(reply.list.time_delta_ms) == T0 + numbers).all(), "a fix has changed"
            yield numbers
            if not reply.next_page_token:
                return
            request.page_token = reply.next_page_token
