"""The rules of deploy/alerts.yml, judged by promtool on the series that a real server writes."""

import json
import re
import urllib.request

import pytest

from harness import ROOT, Site, pb, refused, run, wait_until

RULES = ROOT / "deploy/alerts.yml"


def scrape(server):
    url = re.findall(r"metrics at (http\S+)", server.log)[0]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        lines = reply.read().decode().splitlines()
    return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))


def expect(tmp_path, series, minute, firing):
    """`series` gives each one's values, a minute apart, in promtool's notation."""
    check = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{minute}m",
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing],
    }
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}
    (tmp_path / "test.json").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    done = run("promtool", "test", "rules", tmp_path / "test.json", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_first_damage_raises_an_alert(start_server, rng, tmp_path):
    server = start_server("--metrics", "127.0.0.1:0")
    site, x = Site(server, "mall"), [rng.randrange(100_000) for _ in range(100_000)]
    columns = pb.FixColumns(objects=["ann"], time_delta_ms=[1000] * len(x), x=x, y=x[::-1])
    site.call("IngestBatch", columns=columns)
    site.compact(merge=True)
    server.restart()
    before = scrape(server)
    for path in (server.store[1] / "values").iterdir():
        path.unlink()
    with refused("DATA_LOSS"):
        site.call("TrajectoryQuery", object="ann", fixes=True)
    wait_until(lambda: any("DATA_LOSS" in name and n == "1" for name, n in scrape(server).items()))

    series = {name: f"{before.get(name, '_')} {value}" for name, value in scrape(server).items()}
    expect(tmp_path, series, 0, [])
    expect(tmp_path, series, 1, ["ScoiiDataLoss"])


@pytest.mark.parametrize(
    ("changes", "firing"),
    [
        ({}, []),
        ({"scoii_store_up": "1+0x25 0+0x5"}, ["ScoiiStoreDown"]),
        ({"scoii_store_up": "1+0x29 0"}, []),
        ({"scoii_fold_lag_seconds": "6000+60x30"}, ["ScoiiFoldsLate"]),
        ({"scoii_fixes_outside_total": "0+60x30"}, ["ScoiiFixesOutsidePlan"]),
        ({"scoii_fixes_outside_total": "0+40x30"}, []),
    ],
)
def test_the_other_alerts(start_server, tmp_path, changes, firing):
    real = scrape(start_server("--metrics", "127.0.0.1:0"))
    changes = changes | {"scoii_fixes_accepted_total": "0+100x30"}
    assert set(changes) <= set(real)
    series = {name: f"{value}+0x30" for name, value in real.items() if "{" not in name}
    expect(tmp_path, series | changes, 30, firing)
