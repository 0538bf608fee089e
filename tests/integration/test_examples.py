"""Each example client loses its connection while it streams, and still gets the right answer."""

import shutil

import pytest

from harness import BUILD, ROOT, run
from harness.relay import breaking_relay

BUILD_PATIENCE_S = 600


def build_go(folder):
    run("./generate", cwd=folder, timeout=BUILD_PATIENCE_S)
    assert run("gofmt", "-l", "main.go", cwd=folder).stdout == ""
    run("go", "build", cwd=folder, timeout=BUILD_PATIENCE_S)
    return [folder / "example"]


def build_java(folder):
    quick = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    goals = ["compile", "dependency:copy-dependencies"]
    run("mvn", "-B", "-q", *goals, cwd=folder, env=quick, timeout=BUILD_PATIENCE_S)
    return ["java", "-cp", f"{folder}/target/classes:{folder}/target/dependency/*", "Client"]


def build_c(folder):
    prefix = folder / "prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    [description] = prefix.rglob("scoii.pc")
    flags = run("pkg-config", "--cflags", "--libs", description).stdout.split()
    cache = (BUILD / "CMakeCache.txt").read_text()
    if sanitizers := cache.partition("SCOII_SANITIZE:STRING=")[2].partition("\n")[0]:
        flags.append(f"-fsanitize={sanitizers}")
    flags += ["-Wall", "-Werror", f"-Wl,-rpath,{description.parents[1]}"]
    run("cc", "client.c", "-o", "client", *flags, cwd=folder)
    return [folder / "client"]


BUILDERS = {"go": build_go, "java": build_java, "c": build_c}


@pytest.mark.parametrize("language", BUILDERS)
def test_streams_through_a_lost_connection(language, server, name, tmp_path):
    folder = tmp_path / "examples" / language
    built = shutil.ignore_patterns("target", "bin", "scoii")
    shutil.copytree(ROOT / "examples" / language, folder, ignore=built)
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    command = BUILDERS[language](folder)

    with breaking_relay(server.address, 80_000) as address:
        done = run(*command, address, name)

    assert "trying again" in done.stderr
    assert done.stdout == "shop: 6000 fixes, 10 visitors, 6000 s\n"
    everywhere = server.call("WithinQuery", site=name)
    assert (everywhere.fixes, everywhere.objects) == (12_000, 10)
