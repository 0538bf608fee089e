"""Tokens: who may call what, and what an aggregate token can never learn."""

import grpc
import pytest
import shapely
from grpc_health.v1 import health_pb2, health_pb2_grpc

from harness import BUILD, Server, Site, pb, refused, run, span, stamp, wait_until, window
from harness.api import METHODS
from harness.tokens import Bearing, section, token, write_private
from reference import Cell, Fix

SCOPES = ["ingest", "aggregate", "individual", "admin"]
METHODS_BY_SCOPES = {
    "ingest": "Ingest IngestBatch",
    "aggregate individual": """RangeQuery WithinQuery FlowsQuery RoutesQuery
        FunnelQuery OverlapQuery""",
    "individual": """TrajectoryQuery NearQuery PresenceQuery ContactsQuery ProfileQuery ListObjects
        ExposureQuery Watch""",
    "individual admin": "ListLabels",
    "admin": """CreateSite UpdateSite DeleteSite UploadPlan RemovePlan UndoPlan SetLabels
        RemoveLabels Compact Check Erase Backup Restore""",
    " ".join(SCOPES): "GetSite ListSites ListCells",
}
RULES = {m: scopes.split() for scopes, names in METHODS_BY_SCOPES.items() for m in names.split()}
SECRET_ID = "secret-visitor"
T0 = 1_700_000_000_000


@pytest.fixture(scope="module")
def locked(tmp_path_factory, new_store):
    """Three objects walk from "busy" to "next", and a fourth from "quiet" to "next"."""
    folder = tmp_path_factory.mktemp("locked")
    sections = [section(scope, scope, "mall, scratch") for scope in SCOPES] + [
        section("root", ";".join(SCOPES)),
        section("elsewhere", ",".join(SCOPES), "airport"),
        section("public", "aggregate", "mall", "min-objects = 3"),
    ]
    tokens = write_private(folder / "tokens", "".join(sections))
    with Server(folder / "log", new_store(), "--tokens", tokens, "--log-level", "debug") as server:
        server.stub = Bearing(server, "root")
        Site(server, "airport")
        mall = Site(server, "mall")
        names = ["busy", "quiet", "next"]
        mall.plan(Cell(id, shapely.box(10 * i, 0, 10 * i + 9, 9)) for i, id in enumerate(names))
        mall.ingest(
            Fix(f"{SECRET_ID}{who}", T0 + 30_000 * step, "1", x if step < 6 else 25, 5)
            for who, x in enumerate([5, 5, 5, 15])
            for step in range(12)
        )
        yield server


def outcome(server, name, method, site="scratch"):
    """The status of a call that names only its site, as far as its first reply."""
    request = getattr(pb, method.input_type.name)()
    if hasattr(request, "site"):
        request.site = site
    try:
        call = getattr(Bearing(server, name), method.name)
        reply = call(iter([request]) if method.client_streaming else request)
        if method.server_streaming:
            next(reply)
            reply.cancel()
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def test_every_method_has_a_rule():
    assert {method.name for method in METHODS} == set(RULES)


@pytest.mark.parametrize("method", list(METHODS), ids=lambda method: method.name)
def test_who_may_call(locked, method):
    assert outcome(locked, None, method) == "UNAUTHENTICATED"
    assert outcome(locked, "unknown", method) == "UNAUTHENTICATED"
    if method.name != "ListSites":
        assert method.input_type.fields[0].name == "site"
        assert outcome(locked, "elsewhere", method) == "PERMISSION_DENIED"
        assert outcome(locked, "elsewhere", method, site="") == "INVALID_ARGUMENT"
    for scope in SCOPES:
        locked.call("UpdateSite", site="scratch", create=True)
        expected = (
            {"OK", "INVALID_ARGUMENT", "ALREADY_EXISTS", "NOT_FOUND", "FAILED_PRECONDITION"}
            if scope in RULES[method.name]
            else {"PERMISSION_DENIED"}
        )
        assert outcome(locked, scope, method) in expected, scope


def test_health_needs_no_token(locked):
    reply = health_pb2_grpc.HealthStub(locked.channel).Check(health_pb2.HealthCheckRequest())
    assert reply.status == reply.SERVING


def test_only_the_tokens_sites_are_listed(locked):
    reply = Bearing(locked, "elsewhere").ListSites(pb.ListSitesRequest(page_size=1))
    assert [site.name for site in reply.sites] == ["airport"] and not reply.next_page_token


def test_a_pattern_finds_only_the_tokens_sites(locked):
    def sites(name):
        return {row["site"] for row in locked.table("range", "*", env={"SCOII_TOKEN": token(name)})}

    assert (sites("public"), sites("elsewhere")) == ({"mall"}, set())


def test_each_batch_of_a_stream_is_checked(locked):
    batches = [pb.IngestRequest(site=site, batch_id=1) for site in ["mall", "airport"]]
    replies = Bearing(locked, "ingest").Ingest(iter(batches))
    assert next(replies).batch_id == 1
    with refused("PERMISSION_DENIED", "airport"):
        next(replies)


def ask(server, name, method, **fields):
    request = getattr(pb, f"{method}Request")(site="mall", **fields)
    return getattr(Bearing(server, name), method)(request)


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        ("RangeQuery", {"list": "LISTING_VISITS"}),
        ("RangeQuery", {"list": "LISTING_STOPS"}),
        ("RangeQuery", {"list": "LISTING_FIXES"}),
        ("RangeQuery", {"objects": [f"{SECRET_ID}0"]}),
        ("WithinQuery", {"list": True}),
    ],
)
def test_aggregate_token_cannot_list(locked, method, fields):
    with refused("PERMISSION_DENIED", "individual"):
        ask(locked, "aggregate", method, **fields)


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        ("RangeQuery", {"every": span(60_000)}),
        ("WithinQuery", {"grid": 1}),
        ("FlowsQuery", {}),
        ("RoutesQuery", {"length": 2}),
        ("FunnelQuery", {"via": ["busy", "next"]}),
        ("OverlapQuery", {}),
        ("PresenceQuery", {"count": True, "at": stamp(T0)}),
    ],
)
def test_aggregate_pages_hold_no_id(locked, method, fields):
    pages, position = 0, b""
    while not pages or position:
        reply = ask(locked, "aggregate", method, page_size=1, page_token=position, **fields)
        assert SECRET_ID.encode() not in reply.SerializeToString()
        pages, position = pages + 1, reply.next_page_token
    assert pages > 1


def test_small_counts_are_suppressed(locked):
    extras = {"window": window(T0, T0 + 10**6), "visit_length_bounds": [span(1)]}
    assert [row.cell for row in ask(locked, "public", "RangeQuery").rows] == ["busy", "next"]
    reply = ask(locked, "public", "RangeQuery", cells=["busy", "quiet"], **extras)
    rows = {row.cell: row for row in reply.rows}
    assert (rows["busy"].visitors, rows["busy"].suppressed) == (3, False)
    shown = {field.name for field, _ in rows["quiet"].ListFields()}
    assert shown == {"cell", "floor", "begin", "end", "open_s", "suppressed"}
    [row] = ask(locked, "public", "RangeQuery", cells=["busy"], passers_by=True, **extras).rows
    assert row.suppressed, "no passer-by must look like one"
    assert reply.mean_entries == 0, "it would give the hidden entries away"

    flows = ask(locked, "public", "FlowsQuery").flows
    assert [(flow.from_cell, flow.count) for flow in flows] == [("busy", 3)]
    within = ask(locked, "public", "WithinQuery", box={"x0": 10, "x1": 19, "y1": 9})
    assert (within.suppressed, within.fixes, within.objects) == (True, 0, 0)
    with refused("PERMISSION_DENIED", "explain"):
        ask(locked, "public", "RangeQuery", options={"explain": True})


def test_log_holds_no_id_or_token(locked):
    ask(locked, "individual", "TrajectoryQuery", object=f"{SECRET_ID}0")
    wait_until(lambda: 'method="TrajectoryQuery" status="OK"' in locked.log)
    assert SECRET_ID not in locked.log and token("") not in locked.log


def test_tokens_are_reloaded(start_server, tmp_path):
    kept = section("kept", "individual,admin")
    tokens = write_private(tmp_path / "tokens", kept + section("gone", "individual"))
    server = start_server("--tokens", tokens)
    ask(server, "kept", "CreateSite")
    watches = {name: ask(server, name, "Watch") for name in ["kept", "gone"]}
    for watch in watches.values():
        next(watch)

    tokens.write_text("broken")
    wait_until(lambda: "the tokens stay as they were" in server.log)
    ask(server, "gone", "GetSite")

    tokens.write_text(kept + section("new", "ingest"))
    with refused("UNAUTHENTICATED", "removed"):
        list(watches["gone"])
    ask(server, "new", "GetSite")
    assert not watches["kept"].done()
    watches["kept"].cancel()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (section("a", "everything"), '"everything" is not'),
        (section("a", "admin", sites=""), '"sites" is missing'),
        (section("a", "admin", extra="site=x"), "a key is not"),
        (section("a", "individual", extra="min-objects=5"), "hides nothing"),
        (section("a", "admin") + section("a", "ingest").replace("[a]", "[b]"), "same token"),
        ("[a]\ntoken=short\n", "at least 16"),
        (token("a"), "[NAME]"),
    ],
)
def test_bad_token_file(tmp_path, new_store, text, cause):
    tokens = write_private(tmp_path / "tokens", text)
    options = *new_store(), "--listen", "127.0.0.1:0", "--tokens", tokens
    done = run(BUILD / "scoiid", *options, check=False)
    assert done.returncode == 1 and cause in done.stderr and token("a") not in done.stderr
