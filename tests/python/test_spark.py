"""The data source for Spark."""

from collections import Counter
from datetime import datetime, timedelta

import pyarrow as pa
import pytest
from pyspark.sql import functions as sql

import scoii
import scoii.spark
from harness import ROOT
from harness.spark import local_spark

SETTINGS = {
    "spark.driver.memory": "600m",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.session.timeZone": "Asia/Tokyo",
}

# All that needs Spark runs beside what needs HBase, so that a run starts one of each.
pytestmark = pytest.mark.xdist_group("hbase")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with local_spark(tmp_path_factory.mktemp("spark"), SETTINGS) as session:
        yield session


def load(spark, mall, table="fixes", **options):
    return scoii.spark.read(spark, mall.name, table, server=mall.server.address, **options)


def rows_of(table):
    """In a form that Spark's tables and ours share."""
    columns = [
        column.cast(pa.timestamp("us", "UTC")).cast(pa.int64())
        if pa.types.is_timestamp(column.type)
        else column
        for column in table.columns
    ]
    return Counter(map(repr, zip(*(column.to_pylist() for column in columns), strict=True)))


def test_spark_has_the_totals_of_the_command(spark, each_mall):
    fixes = load(spark, each_mall, partitions=3).where("cell != ''").groupBy("cell")
    visits = load(spark, each_mall, "visits", partitions=4).groupBy("cell")
    totals = fixes.agg(sql.count("*").alias("fixes")).join(
        visits.agg(
            sql.count("*").alias("visits"),
            sql.count_distinct("object").alias("visitors"),
            sql.sum("duration_s").alias("dwell_s"),
        ),
        "cell",
        "outer",
    )
    figures = totals.columns[1:]
    found = {row.cell: [row[f] or 0 for f in figures] for row in totals.collect()}
    rows = each_mall.server.table("range", each_mall.name)
    assert found == {row["cell"]: pytest.approx([float(row[f]) for f in figures]) for row in rows}


def test_filters_go_to_the_server(spark, mall):
    question = {
        "begin": datetime.fromisoformat(mall.visit["begin"]) + timedelta(seconds=30),
        "object": [mall.visit["object"], "cart"],
        "cell": mall.visit["name"],
        "min_dwell": timedelta(seconds=5),
        "only": {"role": "staff"},
    }
    visits = load(spark, mall, "visits", **question).toArrow()
    assert rows_of(visits) == rows_of(mall.site.visits(**question)) != Counter()


def test_a_where_holds_for_its_own_query_alone(spark, mall):
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    fixes = load(spark, mall)
    assert fixes.where("object = 'cart'").count() == 4
    assert fixes.count() == len(mall.site.fixes())


def read(site, server, table, **options):
    """The rows of all the partitions, with no Spark to wait for."""
    options = {"site": site.name, "server": server.address, "table": table} | options
    reader = scoii.spark.Reader(options)
    parts = [pa.table(rows) for span in reader.partitions() for rows in reader.read(span)]
    return sum(map(rows_of, parts), Counter())


@pytest.mark.parametrize("table", ["fixes", "visits", "stops"])
def test_no_row_is_lost_or_doubled_at_a_split(table, mall, shop, server):
    assert read(mall.site, server, table, partitions="23") == rows_of(getattr(mall.site, table)())

    # With a partition for each millisecond, every fix and every end of a stop is on a split.
    times = [1_700_000_000_000 + ms for ms in (0, 1, 2, 5, 6, 7, 7, 9, 11)]
    x = [1, 1, 20, 1, 20, 1, 20, 1, 1]
    shop.configure(jitter="0s", min_dwell="1ms")
    shop.ingest({"time": times, "x": x, "y": [1] * 9}, object="ann")
    assert (
        read(shop, server, table, partitions="99") == rows_of(getattr(shop, table)()) != Counter()
    )


@pytest.mark.parametrize("table", ["fixes", "visits"])
def test_options_as_text_ask_what_the_package_would(table, mall, server):
    cell = mall.visit["cell"]
    cases: list[tuple[dict, dict]] = [
        ({"begin": "2025-03-30 14:00", "end": "2026"}, {"begin": "2025-03-30T12:00Z"}),
        ({"end": "1743336060", "accuracy": "0"}, {"end": 1_743_336_060, "accuracy": 0}),
        ({"cell": cell, "without": "kind=cart"}, {"cell": cell, "without": "kind=cart"}),
        ({"object": '["cart", "é 1"]'}, {"object": ["cart", "é 1"]}),
    ]
    for texts, question in cases:
        expected = rows_of(getattr(mall.site, table)(**question))
        assert read(mall.site, server, table, partitions="7", **texts) == expected != Counter()
    assert not read(mall.site, server, table, end="2024-01-01")


@pytest.mark.hbase
def test_the_partitions_are_spread_over_the_servers(start_server, new_store):
    store = new_store("hbase")
    servers = [start_server(store=store) for _ in range(2)]
    plan = ROOT / "deploy/demo-mall.geojson"
    servers[0].scoii("plan", "mall", plan)
    visitors = servers[0].scoii("simulate", plan, "--visitors", 5, "--interval", "30s").stdout
    servers[1].scoii("ingest", "mall", "-", input=visitors)
    addresses = [server.address for server in servers]
    reader = scoii.spark.Reader({"site": "mall", "server": ",".join(addresses)})
    spans = reader.partitions()
    assert [span.address.server for span in spans] == addresses * 2
    fixes = pa.Table.from_batches(rows for span in spans for rows in reader.read(span))
    assert rows_of(fixes) == rows_of(scoii.connect(addresses[0]).site("mall").fixes())
