"""A real HBase with its Thrift2 gateways, on loopback."""

import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from .programs import ROOT, Daemon, free_port, run, wait_until

LAUNCHER = ROOT / "deploy/hbase"
START_S = 600  # the first start fetches the jars

# The tests' JVMs are small and short-lived, so they do best with the quick compiler alone.
THRIFTY_JAVA = "-Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _text(text: str) -> bytes:
    return struct.pack(">i", len(text)) + text.encode()


def _answers(port: int, method: str, arguments: bytes, result: bytes) -> bool:
    """Whether an unframed gateway's reply begins with `result`. Both are in Thrift's bytes."""
    header = _text(method) + bytes(4)
    success = b"\x80\x01\x00\x02" + header + result
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall(b"\x80\x01\x00\x01" + header + arguments + b"\x00")
            return connection.recv(len(success), socket.MSG_WAITALL) == success
    except OSError:
        return False


def compile_java(name: str, folder: Path) -> None:
    """Compiles a class of this package against HBase's jars, into `folder`."""
    source = Path(__file__).with_name(f"{name}.java")
    compiler = "com.sun.tools.javac.Main", "-proc:none", "-d", folder, source
    run(LAUNCHER, "class", folder, 1, *compiler, env={"HBASE_OPTS": THRIFTY_JAVA}, timeout=START_S)


class HBase:
    """`master` is HBase itself and `gateway` its unframed gateway at `address`.

    Either may be killed or paused; `start` then brings back whichever is down. `settings` are
    HBase's, as NAME=VALUE, and `env` holds the launcher's variables.
    """

    PORTS = 4

    def __init__(self, folder: Path, *settings: str, **env: object) -> None:
        self.folder, self.port, self.env = folder, free_port(self.PORTS), env
        self.address = f"127.0.0.1:{self.port}"
        self.master = self._daemon("hbase", "hbase", *(f"-D{setting}" for setting in settings))
        self.gateway = self._gateway(self.port)

    def _daemon(self, name: str, role: str, *flags: object, **env: object) -> Daemon:
        command = [LAUNCHER, role, self.folder, self.port, *flags]
        return Daemon(command, self.folder / f"{name}.log", self.env | env)

    def _gateway(self, port: int, *flags: str, **env: str) -> Daemon:
        return self._daemon(f"gateway-{port}", "gateway", *flags, GATEWAY_PORT=port, **env)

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
        # This call needs a master that is ready.
        wait_until(lambda: _answers(self.port, "listNamespaceDescriptors", b"", b"\x0f"), START_S)

    @contextmanager
    def other_gateway(self, *flags: str, **env: str) -> Iterator[tuple[Daemon, str]]:
        """Runs one with the launcher's flags and variables. Gives it and its address."""
        port = free_port()
        gateway = self._gateway(port, *flags, **env)
        try:
            self._launch(gateway, port)
            yield gateway, f"127.0.0.1:{port}"
        finally:
            gateway.kill()

    def create_table(self, name: str, family: str, ttl_s: int = 2**31 - 1) -> None:
        """As an administrator would, behind the server's back."""
        table_name = b"\x0c\x00\x01" + b"\x0b\x00\x02" + _text(name) + b"\x00"
        families = b"\x0f\x00\x02\x0c\x00\x00\x00\x01" + b"\x0b\x00\x01" + _text(family)
        families += b"\x08\x00\x0d" + struct.pack(">i", ttl_s) + b"\x00"
        table = b"\x0c\x00\x01" + table_name + families + b"\x00"
        assert _answers(self.port, "createTable", table, b"\x00")

    def kill(self) -> None:
        for daemon in (self.gateway, self.master):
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


class WatchedHBase(HBase):
    """It also records how much of its log is synced, and checks permissions.

    The user who runs it may do anything, and a gateway with another HADOOP_USER_NAME nothing.
    """

    def __init__(self, folder: Path) -> None:
        guard = "org.apache.hadoop.hbase.security.access.AccessController"
        compile_java("SyncRecorder", folder)
        (folder / "synced").write_text("0")
        super().__init__(
            folder,
            "fs.file.impl=SyncRecorder",
            f"scoii.synced={folder}/synced",
            "hbase.security.authorization=true",
            f"hbase.coprocessor.master.classes={guard}",
            f"hbase.coprocessor.region.classes={guard}",
            HBASE_CLASSPATH=folder,
            HBASE_OPTS=THRIFTY_JAVA,
        )

    @property
    def synced(self) -> int:
        """How many bytes the region server has forced to disk in its logs."""
        return int((self.folder / "synced").read_text())
