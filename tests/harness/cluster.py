"""HBase as it is deployed: region servers in processes of their own, on HDFS. All on loopback."""

import socket
from pathlib import Path

from .hbase import START_S, THRIFTY_JAVA, HBase, compile_java
from .programs import wait_until


class Cluster(HBase):
    """`master` also holds ZooKeeper and HDFS. `region_servers` are by port, and may be killed."""

    PORTS = 12

    def __init__(self, folder: Path) -> None:
        compile_java("ClusterServices", folder)
        # HDFS will not start without its web pages' folders, which its jars lack.
        for pages in "hdfs", "datanode", "static":
            (folder / "webapps" / pages).mkdir(parents=True)
        super().__init__(folder, HBASE_CLASSPATH=folder, HBASE_OPTS=THRIFTY_JAVA)
        self.admin_port, hdfs = self.port + 4, f"hdfs://127.0.0.1:{self.port + 5}"
        settings = {
            "hbase.cluster.distributed": "true",
            "hbase.rootdir": f"{hdfs}/hbase",
            "hbase.unsafe.stream.capability.enforce": "true",
            "hbase.master.wait.on.regionservers.maxtostart": 3,
            "hbase.master.wait.on.regionservers.mintostart": 3,
            "hbase.hfile.compaction.discharger.interval": 1000,
            "fs.defaultFS": hdfs,
            "hadoop.tmp.dir": folder / "hdfs",
            "dfs.replication": 1,
            "dfs.webhdfs.enabled": "false",
            "dfs.datanode.hostname": "localhost",
            "dfs.namenode.http-address": f"127.0.0.1:{self.port + 6}",
            "dfs.datanode.address": f"127.0.0.1:{self.port + 7}",
            "dfs.datanode.ipc.address": f"127.0.0.1:{self.port + 8}",
            "dfs.datanode.http.address": "127.0.0.1:0",
        }
        flags = [f"-D{name}={value}" for name, value in settings.items()]
        self.master = self._daemon("master", "class", *flags, "ClusterServices", self.admin_port)
        program = "org.apache.hadoop.hbase.regionserver.HRegionServer", "start"
        self.region_servers = {
            port: self._daemon(
                f"region-server-{port}",
                "class",
                *flags,
                f"-Dhbase.regionserver.port={port}",
                *program,
            )
            for port in range(self.port + 9, self.port + 12)
        }

    def start(self) -> None:
        self._launch(self.master, self.admin_port)
        for port, region_server in self.region_servers.items():
            self._launch(region_server, port)
        super().start()

    def administer(self, action: str, table: str, seed: int) -> str:
        """Does one of ClusterServices' actions. A region that is in transition refuses, so it tries
        again, with another row."""
        seeds = iter(range(seed, seed + 50))

        def attempt() -> str | None:
            with socket.create_connection(("127.0.0.1", self.admin_port), START_S) as admin:
                admin.sendall(f"{action} {table} {next(seeds)}\n".encode())
                answer = admin.makefile().readline().strip()
            print(action, answer[:200])
            return answer.removeprefix("ok ") if answer.startswith("ok ") else None

        return wait_until(attempt, START_S)

    def kill(self) -> None:
        for region_server in self.region_servers.values():
            region_server.kill()
        super().kill()
