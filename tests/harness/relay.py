"""A connection that is lost in mid-stream."""

import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def breaking_relay(address: str, allowance: int) -> Iterator[str]:
    """Gives an address that leads to `address`, and drops the first client to send so much."""
    host, _, port = address.rpartition(":")
    broken = threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            client, sent = self.request, 0
            with socket.create_connection((host, int(port))) as server, suppress(ConnectionError):
                while True:
                    source = select.select([client, server], [], [])[0][0]
                    data = source.recv(1 << 14)
                    sent += len(data) if source is client else 0
                    if sent > allowance and not broken.is_set():
                        broken.set()
                        return
                    if not data:
                        return
                    (server if source is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=(0.02,)).start()
        try:
            yield f"127.0.0.1:{relay.server_address[1]}"
        finally:
            relay.shutdown()
    assert broken.is_set(), "the connection was never broken"
