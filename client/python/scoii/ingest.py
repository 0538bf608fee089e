"""Sends fixes in batches, and adds up their receipts."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from . import api, frames, varints
from .config import INT32_MAX, Config
from .connection import OUTAGE_OR_LOAD, Connection
from .errors import InvalidArgument, warn
from .tables import NAME

BATCH_FIXES = 1 << 16
BATCH_BYTES = 1_000_000  # so that it gets through a proxy that limits a call to 1 MiB
TOO_LONG = 256  # a name is cut to this, and the server still rejects it
REJECTED = pa.schema({"row": pa.int64(), "reason": NAME})

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Receipt:
    """What became of the rows. Each was either accepted, and is durable, or rejected."""

    accepted: int
    outside: int  # of those accepted, the ones that lie in no cell
    unknown_floor: int  # of those outside, the ones on a floor that the plan lacks
    rejected: pa.Table  # each one's row, counted from 0, and reason

    def __repr__(self) -> str:
        return (
            f"Receipt(accepted={self.accepted}, outside={self.outside}, "
            f"unknown_floor={self.unknown_floor}, rejected=<{len(self.rejected)} rows>)"
        )


@dataclass
class _Batch:
    request: Any
    size: int
    rows: np.ndarray  # the row of each fix in the request
    faults: list[tuple[int, str]]  # the rows that columns cannot express


@dataclass
class Encoder:
    """Makes the requests for a frame. `constants` stand in for columns of names."""

    frame: frames.Frame
    config: Config
    zone: str
    constants: Mapping[str, str]
    fields: Mapping[str, Any]

    def _read(self, rows: pa.RecordBatch, role: str, read: Callable[[pa.Array], T]) -> T:
        try:
            return read(rows[role])
        except (ValueError, pa.ArrowException) as fault:
            column = self.frame.columns[role]
            raise InvalidArgument(f"the column {column!r} cannot be the {role}: {fault}") from None

    def _encode(self, rows: pa.RecordBatch, first_row: int) -> _Batch:
        roles = self.frame.columns
        times, faults = self._read(rows, "time", lambda c: frames.read_times(c, self.zone))
        x = y = np.full(len(rows), np.nan)
        if "x" in roles:
            x, y = (self._read(rows, axis, frames.read_numbers) for axis in "xy")
        faults["no_position"] = placeless = np.isnan(x) | np.isnan(y)

        message: dict[str, Any] = {f"{role}s": [name] for role, name in self.constants.items()}
        numbers = {}
        for role in ("object", "floor"):
            if role in roles:
                texts = self._read(rows, role, frames.read_texts)
                message[f"{role}s"] = [name[:TOO_LONG] for name in texts.names]
                numbers[f"{role}_index"] = texts.index
        if "cell" in roles and placeless.any():
            cells = self._read(rows, "cell", frames.read_texts)
            by_cell = placeless & np.array([bool(name) for name in cells.names])[cells.index]
            message["cells"], numbers["cell_index"] = cells.names, (cells.index + 1) * by_cell
            faults["no_position"] = placeless & ~by_cell
        if "accuracy" in roles and rows["accuracy"].null_count < len(rows):
            metres = self._read(rows, "accuracy", frames.read_numbers)
            centimetres = np.maximum(np.rint(np.minimum(metres, INT32_MAX / 100) * 100), 1)
            numbers["accuracy_cm"] = np.where(metres > 0, centimetres, 0).astype(np.uint32)

        sound = np.ones(len(rows), bool)
        unsent = []
        for reason, faulty in faults.items():
            unsent += [(first_row + row, reason) for row in np.flatnonzero(faulty & sound).tolist()]
            sound &= ~faulty
        kept = sound if unsent else slice(None)
        message |= {name: [varints.encode(column[kept])] for name, column in numbers.items()}
        message["time_delta_ms"] = [varints.encode_deltas(times[kept])]
        message["x"] = [self.config.to_whole(0, x[kept]).tobytes()]
        message["y"] = [self.config.to_whole(1, y[kept]).tobytes()]
        message["coordinates"] = (
            "COORDINATES_LONLAT" if self.config.lonlat else "COORDINATES_METRES"
        )
        request = api.request("IngestBatch", columns=message, **self.fields)
        return _Batch(request, len(rows), first_row + np.flatnonzero(sound), unsent)

    def __iter__(self) -> Iterator[_Batch]:
        row, size = 0, BATCH_FIXES
        for rows in self.frame.slices(BATCH_FIXES):
            while len(rows):
                batch = self._encode(rows.slice(0, size), row)
                weight = batch.request.ByteSize()
                size = min(max(int(batch.size * 0.98 * BATCH_BYTES / weight), 1), BATCH_FIXES)
                if weight <= BATCH_BYTES or batch.size == 1:
                    yield batch
                    row, rows = row + batch.size, rows.slice(batch.size)


def _acknowledged(connection: Connection, encoder: Encoder) -> Iterator[tuple[_Batch, Any]]:
    """One batch is in flight, which keeps their order, while the next is made."""
    batches = iter(encoder)
    batch = next(batches, None)
    while batch:
        call = connection.start("IngestBatch", batch.request)
        try:
            following = next(batches, None)
        finally:
            reply = connection.finish(call, "IngestBatch", batch.request, OUTAGE_OR_LOAD)
        yield batch, reply.receipt
        batch = following


def send(connection: Connection, encoder: Encoder, title: str) -> Receipt:
    accepted = outside = unknown_floor = 0
    reasons: Counter[str] = Counter()
    parts = []
    with connection.bar(title, encoder.frame.length) as bar:
        for batch, receipt in _acknowledged(connection, encoder):
            accepted += receipt.accepted
            outside += receipt.outside
            unknown_floor += receipt.unknown_floor
            refused = zip(receipt.rejected_index, receipt.rejected_reason, strict=True)
            words = api.words("RejectReason")
            faults = [(int(batch.rows[i]), words.get(why) or "other") for i, why in refused]
            if faults := sorted(batch.faults + faults):
                rows, why = zip(*faults, strict=True)
                parts.append(pa.record_batch([rows, pa.array(why, NAME)], schema=REJECTED))
                reasons.update(why)
            bar.update(batch.size)
    rejected = pa.Table.from_batches(parts, REJECTED).unify_dictionaries()
    if reasons:
        counts = ", ".join(f"{count} for {reason}" for reason, count in reasons.most_common())
        warn(f"rows were rejected: {counts}; the first is row {rejected['row'][0]}, from 0")
    return Receipt(accepted, outside, unknown_floor, rejected)


def warn_of_misfit(receipt: Receipt) -> None:
    of_all = f"of {receipt.accepted} fixes"
    if receipt.unknown_floor:
        warn(f"{receipt.unknown_floor} {of_all} are on a floor that the site's plan lacks")
    elif receipt.outside > receipt.accepted / 2:
        warn(f"{receipt.outside} {of_all} lie in no cell; check the units and the axes")
