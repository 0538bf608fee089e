"""Writes and reads Parquet. The scoii command does everything else."""

import argparse
import sys
import warnings
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa

from . import parquet
from .client import connect
from .errors import Error, InvalidArgument, NotFound, ScoiiWarning
from .ingest import BATCH_FIXES
from .site import Site
from .tables import stored_info

NAMED_ROWS = 20  # of each file's rejected ones


def _say(message: object, *_: Any) -> None:
    print(f"scoii: {message}", file=sys.stderr)


def _export(site: Site, given: argparse.Namespace) -> int:
    if given.begin and given.end and given.begin >= given.end:
        raise InvalidArgument("--from must be before --to, whose day is left out")
    days = []
    for day in parquet.export(site, given.folder, given.begin, given.end):
        days.append(day)
        if day.written:
            print(f"{day.path}: {day.fixes} fixes", file=sys.stderr)
        elif day.before > day.fixes:
            _say(f"{day.path} has fixes that the site no longer has; remove it to write it anew")
    written = [day for day in days if day.written]
    print(f"Days written: {len(written)}. Days already there: {len(days) - len(written)}.")
    return 0


def _create(site: Site, first: Path, given: argparse.Namespace) -> None:
    """Makes a missing site like the one that the file was exported from."""
    try:
        site.status()
    except NotFound:
        origin = stored_info(parquet.open_file(first).schema_arrow)
        if origin.get("coordinates") not in ("metres", "lonlat"):
            raise InvalidArgument(
                f"{first} is not an export in metres or degrees; make the site with `scoii plan`"
            ) from None
        if given.dry_run:
            raise InvalidArgument("--dry-run needs a site that exists") from None
        site.configure(zone=origin["zone"], coordinates=origin["coordinates"])


def _ingest(site: Site, given: argparse.Namespace) -> int:
    paths = [file for path in given.paths for file in parquet.files_in(path)]
    if not paths:
        raise InvalidArgument(f"there is no .parquet file in {given.paths[0]}")
    pairs = (pair.partition("=") for listed in given.map for pair in listed.split(","))
    columns = {role: column or None for role, _, column in pairs}
    options = {name: getattr(given, name) for name in ("object", "floor", "zone", "dry_run")}
    if given.create:
        _create(site, paths[0], given)
    accepted = rejected = 0
    for path in paths:
        rows = parquet.read(path, BATCH_FIXES)
        try:
            receipt = site.ingest(rows, columns=columns, **options)
        except (InvalidArgument, OSError, pa.ArrowException) as fault:
            raise InvalidArgument(f"{path}: {fault}") from None
        for row in receipt.rejected.slice(0, NAMED_ROWS).to_pylist():
            print(f"{path}: row {row['row']}: {row['reason']}", file=sys.stderr)
        accepted, rejected = accepted + receipt.accepted, rejected + len(receipt.rejected)
    print(f"Fixes {'to store' if given.dry_run else 'stored'}: {accepted}. Rejected: {rejected}.")
    return 1 if rejected else 0


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("site", metavar="SITE")
    add = shared.add_argument_group("connecting, as for the scoii command").add_argument
    add("--server", metavar="HOST:PORT")
    add("--tls", action="store_true")
    for option in "--token-file", "--tls-ca", "--tls-cert", "--tls-key":
        add(option, metavar="FILE", type=Path)
    add("--timeout", metavar="LENGTH")

    parser = argparse.ArgumentParser("python -m scoii", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    about = "write a site's fixes by day, and only the days that are missing or have grown"
    export = commands.add_parser("export", parents=[shared], help=about, description=about)
    export.set_defaults(run=_export)
    add = export.add_argument
    add("folder", metavar="FOLDER", type=Path)
    add("--from", dest="begin", metavar="DATE", type=date.fromisoformat, help="the first day")
    add("--to", dest="end", metavar="DATE", type=date.fromisoformat, help="the day after the last")

    about = "load Parquet files, or folders of them"
    ingest = commands.add_parser("ingest", parents=[shared], help=about, description=about)
    ingest.set_defaults(run=_ingest)
    add = ingest.add_argument
    add("paths", metavar="PATH", type=Path, nargs="+")
    add("--map", metavar="ROLE=COLUMN", action="append", default=[], help="the column of a role")
    add("--object", metavar="ID", help="the object of every fix")
    add("--floor", metavar="F", help="the floor of every fix")
    add("--zone", help="of times that have none; by default the site's")
    add("--create", action="store_true", help="make a missing site like the exported one")
    add("--dry-run", action="store_true", help="check the fixes, and store nothing")
    return parser


def main() -> int:
    given = _parser().parse_args()
    warnings.showwarning = _say  # type: ignore[assignment]
    warnings.simplefilter("always", ScoiiWarning)
    try:
        token = given.token_file.read_text() if given.token_file else None
        same = ("server", "tls", "tls_ca", "tls_cert", "tls_key", "timeout")
        with connect(token=token, **{name: getattr(given, name) for name in same}) as client:
            return int(given.run(client.site(given.site), given))
    except (Error, OSError) as fault:
        _say(fault)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
