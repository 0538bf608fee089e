"""What every command shares: help, mistakes, streams and the exit status."""

import re
import shlex
import socket

import pytest

from harness import ROOT, scoii


@pytest.fixture(scope="module")
def helps():
    listed = scoii("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    return {name: scoii(name, "--help").stdout for name in re.findall(r"^  (\w+)", listed, re.M)}


@pytest.fixture
def deaf():
    """A socket of our own that nothing listens on yet."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def address_of(held):
    return f"127.0.0.1:{held.getsockname()[1]}"


def test_help_has_examples_that_use_real_options(helps):
    assert {"site", "plan", "ingest", "range", "trajectory", "status", "compact"} <= set(helps)
    for name, text in helps.items():
        described, _, examples = text.partition("\nExamples:\n")
        assert f"scoii {name} " in examples
        assert max(map(len, described.splitlines())) <= 80, name
        for other, arguments in re.findall(r"scoii (\w+) ([^|\n]*)", examples):
            for option in (word for word in shlex.split(arguments) if re.match("--?[a-z]", word)):
                assert re.search(rf"^  (-\w, )?{option}\b", helps[other], re.M), (name, option)


def test_the_manual_names_every_command(helps):
    page = (ROOT / "docs/commands.md").read_text()
    assert [name for name in helps if f"`{name} " not in page] == []


def test_ways_to_ask_for_help(helps):
    assert scoii("help", "range").stdout == scoii("range", "-h").stdout == helps["range"]
    assert scoii("help").stdout == scoii("-h").stdout
    assert re.fullmatch(r"scoii \d+\.\d+\.\d+\n", scoii("--version").stdout)


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("", 2, "scoii --help"),
        ("rnage mall", 2, 'Did you mean "range"?'),
        ("range mall --form 2025-03-01", 2, "Did you mean --from?"),
        ("range mall --from", 2, "missing argument for --from"),
        ("trajectory mall", 2, "OBJECT is missing"),
        ("range mall --from 2025-03-01 09:00", 2, '"09:00" is one argument too many'),
        ("range mall --format xml", 1, "one of table, csv, json"),
        ("range mall --jitter 30", 1, '--jitter: "30" is not a length of time'),
        ("range mall --every 0s", 1, "--every must be longer than 0"),
        ("range mall --hours 9am-5pm", 1, "like 09:00-21:00"),
        ("within mall", 1, "--box X0,Y0,X1,Y1 or --polygon"),
        ("within mall --box 1,2,3", 1, "--box must be X0,Y0,X1,Y1"),
        ("near mall --point 1,nan", 1, "--point must be X,Y"),
        ("objects mall --then Bakery", 1, "--visited"),
        ("site mall --alias F4", 1, "like 20040=F4"),
        ("site mall --delete --zone UTC", 1, "no other change"),
        ("status --server 7411", 1, "HOST:PORT"),
        ("status --token-file missing", 1, "missing"),
        ("status --tls-ca /dev/null", 1, "not a PEM file"),
    ],
)
def test_a_mistake_is_named_before_any_call(line, status, said, deaf):
    done = scoii(*line.split(), env={"SCOII_SERVER": address_of(deaf)}, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert said in done.stderr


def test_a_server_that_is_not_running(deaf):
    done = scoii("--server", address_of(deaf), "status", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines() == [
        f"scoii: cannot reach the server at {address_of(deaf)}: Connection refused",
        "Is scoiid running? --server or SCOII_SERVER says where it listens.",
    ]


def test_a_server_that_does_not_answer(deaf):
    deaf.listen()
    done = scoii("status", "--server", address_of(deaf), "--timeout", "100ms", check=False)
    assert done.returncode == 1 and "--timeout" in done.stderr


def test_a_mistyped_site(site):
    done = site.server.scoii("range", site.name[:-1], check=False)
    assert done.returncode == 1
    assert f'there is no site "{site.name[:-1]}". Did you mean "{site.name}"?' in done.stderr


def test_a_full_disk_is_a_failure(site):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = site.server.scoii("status", site.name, stdout=full, check=False)
    assert done.returncode == 1 and "No space left" in done.stderr
