"""The API as grpcio generates it from proto/, and conversions to and from its messages."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from types import SimpleNamespace
from typing import Any

import grpc
import numpy as np
import pytest
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from reference import UNITS, Fix, whole_units

from .programs import ROOT

sys.path.append(str(ROOT / "proto"))
_modules = [grpc.protos(f"scoii/v1/{p.name}") for p in (ROOT / "proto/scoii/v1").glob("*.proto")]

# Every message and enum value by name: pb.RangeQueryRequest, pb.LISTING_FIXES.
pb: Any = SimpleNamespace(**{name: value for m in _modules for name, value in vars(m).items()})
Stub = grpc.services("scoii/v1/service.proto").ScoiiServiceStub
METHODS = grpc.protos("scoii/v1/service.proto").DESCRIPTOR.services_by_name["ScoiiService"].methods


def stamp(milliseconds: int) -> Timestamp:
    return Timestamp(seconds=milliseconds // 1000, nanos=milliseconds % 1000 * 10**6)


def span(milliseconds: int) -> Duration:
    duration = Duration()
    duration.FromMilliseconds(milliseconds)
    return duration


def ms(value: Timestamp | Duration) -> int:
    return value.seconds * 1000 + value.nanos // 10**6


def window(begin: int | None = None, end: int | None = None) -> Any:
    bounds = {"begin": begin, "end": end}
    return pb.Window(**{name: stamp(time) for name, time in bounds.items() if time is not None})


def columns(fixes: Iterable[Fix], coordinates: str = "metres") -> Any:
    objects, times, floors, x, y, accuracy = list(zip(*fixes, strict=True)) or [()] * 6
    object_index = {name: i for i, name in enumerate(dict.fromkeys(objects))}
    floor_index = {name: i for i, name in enumerate(dict.fromkeys(floors))}
    return pb.FixColumns(
        objects=object_index,
        floors=floor_index,
        object_index=[object_index[name] for name in objects],
        floor_index=[floor_index[name] for name in floors],
        time_delta_ms=np.diff(np.array(times, np.int64), prepend=0).tolist(),
        x=whole_units(x, coordinates).astype(int).tolist(),
        y=whole_units(y, coordinates).astype(int).tolist(),
        accuracy_cm=[round(metres * 100) for metres in accuracy] if any(accuracy) else [],
    )


def fixes_of(reply: Any) -> list[tuple[Fix, str]]:
    """The fixes in a reply's FixColumns, each with its cell's id, which is empty outside."""
    unit = UNITS["lonlat" if reply.coordinates == pb.COORDINATES_LONLAT else "metres"]
    cells = ["", *reply.cells]
    rows = zip(
        reply.object_index,
        accumulate(reply.time_delta_ms),
        reply.floor_index,
        reply.x,
        reply.y,
        reply.accuracy_cm or [0] * len(reply.x),
        reply.cell_index,
        strict=True,
    )
    return [
        (
            Fix(reply.objects[who], time, reply.floors[floor], x / unit, y / unit, cm / 100),
            cells[cell],
        )
        for who, time, floor, x, y, cm, cell in rows
    ]


@contextmanager
def refused(code: str, *words: str) -> Iterator[None]:
    """Expects a call to fail with a status such as "NOT_FOUND", and a message with `words`."""
    with pytest.raises(grpc.RpcError) as raised:
        yield
    status, message = raised.value.code().name, raised.value.details()
    assert status == code, f"{status}: {message}"
    assert all(word in message for word in words), message
