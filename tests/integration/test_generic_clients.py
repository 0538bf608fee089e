"""grpcurl and ghz know the API only by reflection."""

import json

import pytest
import shapely

from harness import run
from reference import Cell


@pytest.fixture
def requests(site):
    """The JSON of a request for each main method."""
    site.plan([Cell("shop", shapely.box(0, 0, 10, 10), name="Shoes")])
    fixes = [
        {"object": "ann", "time": f"2024-03-04T10:0{minute}:00Z", "floor": "1", "x": 5, "y": 5}
        for minute in range(4)
    ]
    bodies: dict[str, dict] = {
        "Ingest": {"batchId": 7, "fixes": fixes},
        "RangeQuery": {"cells": ["Shoes"]},
        "TrajectoryQuery": {"object": "ann"},
    }
    return {method: json.dumps(body | {"site": site.name}) for method, body in bodies.items()}


def test_grpcurl(site, requests):
    def call(method):
        target = site.server.address, f"scoii.v1.ScoiiService/{method}"
        return json.loads(run("grpcurl", "-plaintext", "-d", requests[method], *target).stdout)

    assert call("Ingest") == {"batchId": "7", "receipt": {"accepted": 4}}
    [row] = call("RangeQuery")["rows"]
    assert (row["cell"], row["fixes"], row["visitors"], row["dwellS"]) == ("shop", "4", 1, 180)
    [stop] = call("TrajectoryQuery")["stops"]
    assert (stop["name"], stop["begin"]) == ("Shoes", "2024-03-04T10:00:00Z")


def test_ghz(site, requests):
    for method, body in requests.items():
        load = "--total", 20, "--concurrency", 4, "--format", "json"
        call = "--call", f"scoii.v1.ScoiiService/{method}", "--data", body
        report = json.loads(run("ghz", "--insecure", *load, *call, site.server.address).stdout)
        assert report["statusCodeDistribution"] == {"OK": 20}, method
    assert [row.fixes for row in site.call("RangeQuery").rows] == [4]
