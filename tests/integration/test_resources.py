"""The files that are compiled into the programs arrive whole, on whichever processor."""

from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from harness import ROOT
from harness.api import METHODS


def test_the_protos(server):
    described = ProtoReflectionDescriptorDatabase(server.channel)
    [service] = described.FindFileContainingSymbol("scoii.v1.ScoiiService").service
    assert [method.name for method in service.method] == [method.name for method in METHODS]


def test_the_report_page(server, name, tmp_path):
    plan = ROOT / "deploy/demo-mall.geojson"
    server.scoii("plan", name, plan)
    server.scoii("ingest", name, "-", input=server.scoii("simulate", plan, "--visitors", 5).stdout)
    server.scoii("report", name, "-o", tmp_path / "report.html")

    report, page = (tmp_path / "report.html").read_text(), ROOT / "client/pictures/page"
    parts = [page / "page.css", *page.glob("*.js")]
    assert len(parts) > 2 and [part for part in parts if part.read_text() not in report] == []
    assert report.startswith((page / "page.html").read_text()[:30])
