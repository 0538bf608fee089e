"""A real HBase with its Thrift2 gateways, on loopback."""

import socket
import struct
from pathlib import Path
from typing import Self

from .programs import ROOT, Daemon, free_port, wait_until

LAUNCHER = ROOT / "deploy/hbase"
START_S = 600  # the first start fetches the jars


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _serves(port: int) -> bool:
    """Whether an unframed gateway answers listNamespaceDescriptors, which needs a ready master."""
    method = b"listNamespaceDescriptors"
    header = struct.pack(">i", len(method)) + method + bytes(4)
    success = b"\x80\x01\x00\x02" + header + b"\x0f\x00\x00"
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall(b"\x80\x01\x00\x01" + header + b"\x00")
            return connection.recv(len(success), socket.MSG_WAITALL) == success
    except OSError:
        return False


class HBase:
    """`master` is HBase itself and `gateway` its unframed gateway at `address`.

    Either may be killed or paused; `start` then brings back whichever is down.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port(4)
        self.address = f"127.0.0.1:{self.port}"
        self.master = Daemon([LAUNCHER, "hbase", folder, self.port], folder / "hbase.log")
        self.gateway = self._gateway(self.port)
        self._others: list[Daemon] = []

    def _gateway(self, port: int, *flags: str, http: bool = False) -> Daemon:
        env = {"GATEWAY_PORT": port, "GATEWAY_HTTP": str(http).lower()}
        command = [LAUNCHER, "gateway", self.folder, self.port, *flags]
        return Daemon(command, self.folder / f"gateway-{port}.log", env)

    @staticmethod
    def _launch(daemon: Daemon, port: int) -> None:
        def listening() -> bool:
            daemon.assert_running()
            return _accepts(port)

        if not daemon.running:
            daemon.start()
        wait_until(listening, START_S)

    def start(self) -> None:
        self._launch(self.master, self.port + 1)
        self._launch(self.gateway, self.port)
        wait_until(lambda: _serves(self.port), START_S)

    def add_gateway(self, *flags: str, http: bool = False) -> tuple[Daemon, str]:
        """Starts another gateway with HBase's own flags. Returns it and its address."""
        port = free_port()
        self._others.append(self._gateway(port, *flags, http=http))
        self._launch(self._others[-1], port)
        return self._others[-1], f"127.0.0.1:{port}"

    def kill(self) -> None:
        for daemon in (*self._others, self.gateway, self.master):
            daemon.kill()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
