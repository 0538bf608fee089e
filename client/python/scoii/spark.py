"""A data source for Spark, which reads a site in parallel.

>>> scoii.spark.read(spark, "mall", "visits", begin="2025-03-01", cell="Bakery")

The filters are options, and there is no pushFilters. Spark (as of 4.3) keeps the last filters that
it pushed to a Python source for every later use of that DataFrame, which would lose rows.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from . import api, arguments, tables
from .arguments import moment_of, time_ms
from .config import Config
from .connection import Address, Connection
from .errors import FailedPrecondition, InvalidArgument
from .site import Listing, Site

TLS_FILES = ("tls_ca", "tls_cert", "tls_key")
QUESTION = ("cell", "object", *(n for n in arguments.Question.__annotations__ if n != "explain"))
OPTIONS = ("site", "table", "server", "partitions", "token", "tls", *TLS_FILES, *QUESTION)
LISTS = ("server", "cell", "object", "only", "without")
NUMBERS = ("begin", "end", "accuracy", "inside_bias")
FIXES_IN_A_PARTITION = 2_000_000
PARTITIONS_FOR_A_SERVER = 2  # at least


def register(spark: SparkSession) -> None:
    """Makes the format "scoii" known to a session."""
    spark.dataSource.register(ScoiiDataSource)


def read(spark: SparkSession, site: str, table: Listing = "fixes", **options: Any) -> DataFrame:
    """Takes the arguments of `Site.reader` and `connect`, a list of servers, and `partitions`."""
    if not getattr(spark, "_has_scoii", False):  # Spark complains of a second time
        register(spark)
        spark._has_scoii = True  # type: ignore[attr-defined]
    given = {name: _to_text(name, value) for name, value in options.items() if value is not None}
    return spark.read.format("scoii").options(site=site, table=table, **given).load()


def _to_text(option: str, value: Any) -> str:
    """Spark's options are all text."""
    if option in LISTS:
        listed = arguments.labels if option in ("only", "without") else arguments.names
        return json.dumps(listed(option, value))
    if isinstance(value, timedelta):
        return arguments.format_length(arguments.length_ms(option, value))
    return str(value)


def _from_text(option: str, text: str) -> Any:
    with suppress(ValueError):
        if option in LISTS and text.startswith("["):
            return json.loads(text)
        if option in NUMBERS and not (option in ("begin", "end") and len(text) <= len("20250301")):
            return float(text)
    return [text] if option in LISTS else text


def _schema(table: str) -> pa.Schema:
    """Spark has no dictionaries, and its times are microseconds in UTC."""
    config, empty = Config("UTC"), api.message_class("FixColumns")()
    rows = (
        tables.fixes(empty, config) if table == "fixes" else tables.batch([], tables.STOPS, config)
    )
    plain = {tables.NAME: pa.string(), pa.timestamp("ms", "UTC"): pa.timestamp("us", "UTC")}
    return pa.schema([(field.name, plain.get(field.type, field.type)) for field in rows.schema])


@dataclass
class Span(InputPartition):
    """Milliseconds from `begin` to before `end`, and the server to ask."""

    address: Address
    begin: int
    end: int
    first: bool


class ScoiiDataSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "scoii"

    def schema(self) -> StructType:
        if unknown := set(self.options) - set(OPTIONS):
            raise InvalidArgument(f"there is no option {unknown.pop()!r}, only {OPTIONS}")
        if "site" not in self.options:
            raise InvalidArgument("the option site is missing")
        if (table := self.options.get("table", "fixes")) not in ("fixes", "visits", "stops"):
            raise InvalidArgument(f"table must be fixes, visits or stops, not {table!r}")
        return from_arrow_schema(_schema(table))

    def reader(self, schema: StructType) -> DataSourceReader:
        if schema != self.schema():
            raise InvalidArgument("scoii gives its own schema; select and cast after load()")
        return Reader(self.options)


class Reader(DataSourceReader):
    def __init__(self, texts: Mapping[str, str]) -> None:
        options = {name: _from_text(name, text) for name, text in texts.items()}
        files = {name: options.get(name) for name in TLS_FILES}
        tls = options.get("tls", "false").lower() not in ("false", "0")
        servers: Iterable[str] = ",".join(options.get("server", [])).split(",")
        self.addresses = [
            Address.find(server.strip(), options.get("token"), tls, **files) for server in servers
        ]
        self.site, self.table = options["site"], options.get("table", "fixes")
        self.count = int(options.get("partitions", 0))
        self.question = {name: options[name] for name in QUESTION if name in options}

    @contextmanager
    def _connect(self, address: Address) -> Iterator[Site]:
        connection = Connection(address, progress=False)
        with connection.channel:
            yield Site(connection, self.site)

    def partitions(self) -> list[Span]:
        with self._connect(self.addresses[0]) as site:
            [status] = site.status().to_pylist()
        if status["fixes"] is None:
            raise FailedPrecondition("this token may see only figures, and no fixes or visits")
        if not status["begin"]:
            return []
        first, last = (time_ms(side, status[side], "UTC") for side in ("begin", "end"))
        begin, end = (
            time_ms(side, self.question.get(side, status[side]), status["zone"])
            for side in ("begin", "end")
        )
        if begin >= end and {"begin", "end"} <= set(self.question):
            raise InvalidArgument("the window must begin before it ends")
        begin, end = max(begin, first), min(end, last)
        if begin >= end:
            return []
        fixes = status["fixes"] * (end - begin) / (last - first)
        least = PARTITIONS_FOR_A_SERVER * len(self.addresses)
        count = self.count or max(math.ceil(fixes / FIXES_IN_A_PARTITION), least)
        count = min(max(count, 1), end - begin)
        cuts = [begin + (end - begin) * i // count for i in range(count + 1)]
        return [
            Span(self.addresses[i % len(self.addresses)], *bounds, first=i == 0)
            for i, bounds in enumerate(pairwise(cuts))
        ]

    def read(self, partition: InputPartition | None) -> Iterator[pa.RecordBatch]:
        if not isinstance(partition, Span):  # Spark reads once even if there is no partition
            return
        begin, schema = moment_of(partition.begin), _schema(self.table)
        question: Any = self.question | {"begin": begin, "end": moment_of(partition.end)}
        with self._connect(partition.address) as site:
            for rows in site.reader(self.table, **question):
                rows = rows.cast(schema)
                # A stop that crosses a cut is listed on both sides, and belongs where it begins.
                if self.table != "fixes" and not partition.first:
                    rows = rows.filter(pc.greater_equal(rows["begin"], begin))
                yield rows
