"""Compiles the protos into the package when it is built.

The result is a descriptor set and not generated Python, which would only run on a protobuf at
least as new as the compiler.
"""

from importlib.resources import files
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
PROTO = HERE.parents[1] / "proto"


def compile_api() -> None:
    arguments = [
        f"--proto_path={PROTO}",
        f"--proto_path={files('grpc_tools') / '_proto'}",
        f"--descriptor_set_out={HERE / 'scoii/api.binpb'}",
        "--include_imports",
        "scoii/v1/service.proto",
    ]
    if protoc.main(["protoc", *arguments]) != 0:
        raise RuntimeError(f"cannot compile {PROTO}: build from a whole checkout of scoii")


class CompileApi(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A source distribution has no protos, and holds them compiled.
        if not (HERE / "PKG-INFO").exists():
            compile_api()


if __name__ == "__main__":
    compile_api()
