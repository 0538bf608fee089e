"""What each release stored still opens, and gives the answers that it gave."""

import json
import tarfile
from pathlib import Path

import pytest

from harness import window
from harness.twin import KINDS, answered, assert_same, options_field, request_fields
from reference import Options

SAMPLES = sorted(Path(__file__).parent.glob("*.tar.xz"))


def assert_answers(server, site, answers):
    assert not server.call("Check", site=site).problems
    for kind, options, given, want in answers:
        fields = request_fields(kind, given) | {"options": options_field(Options(**options))}
        pages = server.pages(KINDS[kind].method, site=site, window=window(), **fields)
        got = [item for page in pages for item in answered(kind, page)]
        assert want
        assert_same(json.loads(json.dumps(got)), want)


def test_there_is_a_sample():
    assert SAMPLES


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_sample_opens(start_server, tmp_path, sample):
    with tarfile.open(sample) as archive:
        archive.extractall(tmp_path)
    answers = json.loads((tmp_path / "answers.json").read_text())
    server = start_server(store=["--data", tmp_path / "data"])
    assert_answers(server, "sample", answers)
    server.call("Compact", site="sample", merge=True)
    assert_answers(server, "sample", answers)
    other = start_server()
    other.scoii("restore", "sample", tmp_path / "backup")
    assert_answers(other, "sample", answers)
