"""What each release stored still opens, and gives the answers that it gave."""

import json
import tarfile
from pathlib import Path

import pytest

from harness import window
from harness.twin import KINDS, answered, assert_same, options_field, request_fields
from reference import Options

SAMPLES = sorted(Path(__file__).parent.glob("*.tar.xz"))


def as_of(example, rows):
    """The rows without the fields that were added after the example was written."""
    if isinstance(example, dict):
        return [{name: row[name] for name in example} for row in rows]
    return [[fix[: len(example[0])], cell] for fix, cell in rows]


def assert_answers(server, site, answers, exact):
    assert not server.call("Check", site=site).problems
    if exact:
        server.scoii("site", site, "--accuracy", 0)
    for kind, options, given, want in answers:
        fields = request_fields(kind, given) | {"options": options_field(Options(**options))}
        pages = server.pages(KINDS[kind].method, site=site, window=window(), **fields)
        got = [item for page in pages for item in answered(kind, page)]
        assert want
        assert_same(as_of(want[0], json.loads(json.dumps(got))), want)


def test_there_is_a_sample():
    assert SAMPLES


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_sample_opens(start_server, tmp_path, sample):
    with tarfile.open(sample) as archive:
        archive.extractall(tmp_path)
    answers = json.loads((tmp_path / "answers.json").read_text())
    exact = sample.name == "1.tar.xz"  # it was answered before there was placing
    server = start_server(store=["--data", tmp_path / "data"])
    assert_answers(server, "sample", answers, exact)
    server.call("Compact", site="sample", merge=True)
    assert_answers(server, "sample", answers, exact)
    other = start_server()
    other.scoii("restore", "sample", tmp_path / "backup")
    assert_answers(other, "sample", answers, exact)
