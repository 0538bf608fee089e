"""A site's fixes as a folder of Parquet files, one for each local day."""

import os
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from .errors import FailedPrecondition, InvalidArgument
from .site import Site
from .tables import stored_info

DAY = timedelta(days=1)
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Day(NamedTuple):
    path: Path
    fixes: int  # that the site has on that day
    before: int  # that the file held, or 0 if there was none

    @property
    def written(self) -> bool:
        return self.fixes > self.before


def files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's data files."""
    if not path.is_dir():
        return [path]
    found = (file.relative_to(path) for file in path.rglob("*.parquet") if file.is_file())
    return sorted(path / file for file in found if not any(p[0] in "._" for p in file.parts))


def open_file(path: Path) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(path)
    except pa.ArrowInvalid as fault:
        raise InvalidArgument(f"{path} is not Parquet, or is damaged: {fault}") from None


def read(path: Path, batch_size: int) -> pa.RecordBatchReader:
    """Spark and others leave a column out of the file when a folder, such as floor=2, gives it."""
    file = open_file(path)
    schema, values = file.schema_arrow, {}
    for key, equals, value in (part.partition("=") for part in path.parent.parts):
        if equals and key not in schema.names:
            values[key] = None if value == HIVE_NULL else unquote(value)
            schema = schema.append(pa.field(key, pa.string()))

    def whole(rows: pa.RecordBatch) -> pa.RecordBatch:
        added = [pa.repeat(pa.scalar(value, pa.string()), len(rows)) for value in values.values()]
        return pa.record_batch(rows.columns + added, schema=schema)

    return pa.RecordBatchReader.from_batches(schema, map(whole, file.iter_batches(batch_size)))


def _held(folder: Path, identity: dict[str, Any]) -> dict[Path, int]:
    """The rows of each file. All must be of this site and zone, or the days would overlap."""
    held = {}
    for path in files_in(folder):
        with open_file(path) as file:
            theirs = stored_info(file.schema_arrow)
            for key, ours in identity.items():
                if theirs.get(key) != ours:
                    raise FailedPrecondition(
                        f"{path} is not an export with the {key} {ours!r}; use another folder"
                    )
            held[path] = file.metadata.num_rows
    return held


def _days_with_fixes(site: Site, day: date, end: date) -> Iterator[tuple[date, int]]:
    """Strides over empty spans, which one fix from a wrong clock can make decades long."""
    stride = 1
    while day < end:
        stop = min(day + stride * DAY, end)
        fixes = site.within(begin=day, end=stop)["fixes"][0].as_py()
        if not fixes:
            day, stride = stop, stride * 2
        elif stride > 1:
            stride //= 2
        else:
            yield day, fixes
            day = stop


def _write(rows: pa.RecordBatchReader, path: Path) -> None:
    """Private, and whole or not at all. Readers of the folder pass over a name with a dot."""
    handle, unfinished = tempfile.mkstemp(prefix=".", suffix=".unfinished", dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            with pq.ParquetWriter(file, rows.schema, compression="zstd") as writer:
                for batch in rows:
                    writer.write_batch(batch)
            file.flush()
            os.fsync(handle)
        Path(unfinished).replace(path)
    finally:
        Path(unfinished).unlink(missing_ok=True)


def export(
    site: Site, folder: Path, begin: date | None = None, end: date | None = None
) -> Iterator[Day]:
    """Writes the days that the folder lacks, and those that have gained fixes. `end` is left out.

    A file with more fixes than the site now has is kept, since it may outlast the retention.
    """
    [status] = site.status().to_pylist()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    held = _held(folder, {key: status[key] for key in ("site", "zone", "coordinates")})
    if status["fixes"] == 0:
        return
    if status["begin"]:
        begin = max(begin or date.min, status["begin"].date())
        end = min(end or date.max, status["end"].date() + DAY)
    elif not (begin and end):
        raise FailedPrecondition("this token is not told when the site's fixes begin and end")
    for day, fixes in _days_with_fixes(site, begin, end):
        path = folder / f"{day}.parquet"
        done = Day(path, fixes, held.get(path, 0))
        if done.written:
            _write(site.reader(begin=day, end=day + DAY), path)
        yield done
