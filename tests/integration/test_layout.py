"""The source's own shape: layers in order, no include cycle, and one meaning for each type name."""

import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MOST_FILES = 26
TYPEDEF = re.compile(
    r"^\} ([A-Z]\w+);|^typedef (?!struct \w+ \w+;)[^;{]*?(?:\(\*(\w+)\)|(\w+);)", re.M
)

programs = pytest.mark.parametrize("program", ["service", "client"])


def sources(program):
    """Each C file's path within the program, and its text."""
    found = {
        path.relative_to(ROOT / program).as_posix(): path.read_text()
        for path in (ROOT / program).rglob("*.[ch]")
    }
    assert len(found) > 50
    return found


def includes(program):
    """Pairs of a file and a file of the same program that it includes."""
    files = sources(program)
    pairs = [
        (path, header)
        for path, text in files.items()
        for header in re.findall(r'^#include "(.+)"', text, re.M)
        if header in files
    ]
    assert len(pairs) > len(files)
    return pairs


def module(path):
    """A source, its header and its private header are one module."""
    return re.sub(r"(-private)?\.[ch]$", "", path)


@programs
def test_no_modules_include_each_other(program):
    graph: dict[str, set[str]] = defaultdict(set)
    for path, header in includes(program):
        graph[module(path)] |= {module(header)} - {module(path)}
    TopologicalSorter(graph).prepare()  # raises with the cycle


def test_a_layer_includes_only_those_below_it():
    build = (ROOT / "service/CMakeLists.txt").read_text()
    layers = [*re.findall(r"set\(layers ([^)]*)\)", build)[0].split(), "main.c"]
    upwards = [
        (path, header)
        for path, header in includes("service")
        if layers.index(header.split("/")[0]) > layers.index(path.split("/")[0])
    ]
    assert upwards == []

    manual = (ROOT / "docs/architecture.md").read_text()
    assert re.findall(r"^\| `(\w+)/` \|", manual, re.M) == layers[-2::-1]


@programs
def test_no_type_name_is_defined_twice(program):
    homes = defaultdict(list)
    for path, text in sources(program).items():
        for match in TYPEDEF.finditer(text):
            homes["".join(match.groups(""))].append(path)
    assert len(homes) > 50
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


@programs
def test_no_folder_is_crowded(program):
    sizes = Counter(Path(path).parent.as_posix() for path in sources(program))
    assert {folder: size for folder, size in sizes.items() if size > MOST_FILES} == {}
