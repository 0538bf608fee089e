"""The package as a newcomer gets it, and the example."""

import shutil
import sys

import nbclient
import nbformat

import scoii
from harness import ROOT, run
from harness.package import IMPORTABLE

PATIENCE_S = 600
FIRST_STEPS = """
import sys
import pandas
import scoii

assert scoii.__file__.startswith(sys.prefix)
mall = scoii.connect().site(sys.argv[1])
mall.plan("plan.geojson")
times = pandas.date_range("2025-03-01 10:00", periods=5, freq="min")
print(mall.ingest(pandas.DataFrame({"object": "ann", "time": times, "x": 5.0, "y": 5.0})))
print(mall.range(every="1h").to_pandas()[["cell", "visitors", "dwell_s"]].values.tolist())
print(mall.trajectory("ann").to_pandas()[["name", "duration_s"]].values.tolist())
"""
PLAN = """{"type": "Feature", "properties": {"id": "b", "name": "Bakery"},
  "geometry": {"type": "Polygon", "coordinates": [[[0, 0], [200, 0], [200, 9], [0, 9]]]}}"""


def test_it_works_from_a_git_url_and_from_a_wheel(server, name, tmp_path):
    repository = tmp_path / "repository"
    for part in "client/python", "proto":
        shutil.copytree(ROOT / part, repository / part)
    git = "git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"
    for words in ["init"], ["add", "."], ["commit", "--message=All", "--no-gpg-sign"]:
        run(*git, *words)
    assert "binpb" not in run(*git, "ls-files").stdout
    run(*git, "clean", "-dfx")
    # This makes the wheel by way of a source distribution.
    run(sys.executable, "-m", "build", "--no-isolation", repository / "client/python")
    [wheel] = (repository / "client/python/dist").glob("*.whl")

    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    pip = sys.executable, "-m", "pip", "--quiet", "--python", python
    (tmp_path / "plan.geojson").write_text(PLAN)
    for copy, origin in enumerate([wheel, f"git+{repository.as_uri()}#subdirectory=client/python"]):
        run(*pip, "install", "--no-compile", origin, "pandas", timeout=PATIENCE_S)
        env = {"SCOII_SERVER": server.address, "PYTHONPATH": ""}
        done = run(python, "-c", FIRST_STEPS, f"{name}-{copy}", cwd=tmp_path, env=env)
        assert done.stdout.splitlines() == [
            "Receipt(accepted=5, outside=0, unknown_floor=0, rejected=<0 rows>)",
            "[['b', 1, 240.0]]",
            "[['Bakery', 240.0]]",
        ]
        run(*pip, "uninstall", "--yes", "scoii")


def test_it_has_the_version_of_the_programs(server):
    assert scoii.__version__ in server.scoii("--version").stdout.split()


def test_the_notebook_runs_and_draws(server, tmp_path, monkeypatch):
    path = ROOT / "examples/python/mall.ipynb"
    monkeypatch.setenv("PATH", str(server.programs), prepend=":")
    for variable, value in (IMPORTABLE | {"SCOII_SERVER": server.address}).items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=str(path.parent), timeout=PATIENCE_S, startup_timeout=PATIENCE_S)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
    assert "ScoiiWarning" not in str([output.get("text") for output in outputs])
