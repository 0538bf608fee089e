"""A real Spark, on loopback."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pyspark.sql import SparkSession

from .package import IMPORTABLE
from .programs import environment

SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
}


def _start_without_forking(command: Any, preexec_fn: Any = None, **options: Any) -> Any:
    """A preexec_fn makes Python fork, and gRPC's open channels can then abort the child."""
    return subprocess.Popen(command, **options)


@contextmanager
def local_spark(folder: Path, settings: Mapping[str, str] = {}) -> Iterator[SparkSession]:
    surroundings = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable, **IMPORTABLE}
    given: Any = {**SETTINGS, **settings, "spark.sql.warehouse.dir": str(folder)}
    with (
        patch.object(os, "environ", environment(surroundings)),
        patch("pyspark.java_gateway.Popen", _start_without_forking),
    ):
        session = SparkSession.builder.master("local[2]").config(map=given).getOrCreate()
    with session:
        yield session
