"""A site, and all that can be asked of it."""

import zoneinfo
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, Unpack

import pyarrow as pa

from . import api, arguments, ingest, shapes, tables
from .arguments import (
    Length,
    Names,
    Options,
    Percentiles,
    Question,
    Selection,
    Settings,
    Time,
    duration,
    names,
    text,
)
from .config import Config
from .connection import Connection
from .errors import FailedPrecondition, InvalidArgument, NotFound, warn
from .frames import Frame
from .ingest import Receipt
from .tables import Answer, Columns
from .watch import Watch

Convert = Callable[[Any, Config], pa.RecordBatch]
Coordinates = Literal["metres", "lonlat"]
Listing = Literal["fixes", "visits", "stops"]
LABELS_IN_A_REQUEST = 400  # of the largest size, they stay under 1 MiB


def _rows(field: str, columns: Columns) -> Convert:
    return lambda page, config: tables.batch(getattr(page, field), columns, config)


def _fixes(field: str) -> Convert:
    return lambda page, config: tables.fixes(getattr(page, field), config)


def _located(field: str, own: Columns) -> Convert:
    return lambda page, config: _rows(field, tables.located(own, config))(page, config)


def _which_cells(
    cell: Names | None, floor: Names | None, category: Names | None, polygon: Any
) -> dict[str, Any]:
    """The fields of a RangeQueryRequest that say where."""
    return {
        "cells": names("cell", cell),
        "floors": names("floor", floor),
        "categories": names("category", category),
        "polygons": shapes.outline(polygon),
    }


def _coordinates(given: str | None) -> str | None:
    if given not in (None, "metres", "lonlat"):
        raise InvalidArgument(f"coordinates must be 'metres' or 'lonlat', not {given!r}")
    return given and f"COORDINATES_{given.upper()}"


class Site:
    """Each question is the command of the same name, and gives its columns as an Arrow table."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self.name = connection, name

    def __repr__(self) -> str:
        return f"<scoii.Site {self.name!r} of {self._connection.address.server}>"

    def _get(self, status: bool = False) -> Any:
        return self._connection.call("GetSite", site=self.name, status=status).site

    def _config(self) -> Config:
        """It is never kept, since someone else may change the site."""
        return Config.of(self._get().config)

    def _answer(self, method: str, convert: Convert, config: Config, /, **fields: Any) -> Answer:
        return Answer(
            self._connection.pages(method, site=self.name, **fields),
            lambda page: convert(page, config),
            {"site": self.name, "zone": config.zone, "coordinates": config.coordinates},
            partial(self._connection.bar, self.name),
        )

    def _ask(self, method: str, convert: Convert, question: Question, /, **fields: Any) -> Answer:
        config = self._config()
        fields |= arguments.question(question, config.zone)
        return self._answer(method, convert, config, **fields)

    def configure(
        self,
        *,
        zone: str | None = None,
        coordinates: Coordinates | None = None,
        aliases: Mapping[str, str] | None = None,
        pseudonyms: bool | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        """Makes the site, or changes what is given. `aliases` map a feed's codes to floors."""
        arguments.refuse_unknown(settings, Settings.__annotations__)
        config = {
            "zone": zone,
            "coordinates": _coordinates(coordinates),
            "floor_aliases": {str(code): str(floor) for code, floor in (aliases or {}).items()},
            "pseudonyms": pseudonyms,
            "settings": arguments.settings(settings),
        }
        self._connection.call("UpdateSite", site=self.name, config=config, create=True)

    def delete(self) -> None:
        """Removes the site and everything in it, without asking."""
        self._connection.call("DeleteSite", again=(), site=self.name)

    def status(self) -> pa.Table:
        """One row on what the site holds."""
        site = self._get(status=True)
        return pa.table(tables.batch([site], tables.STATUS, Config.of(site.config)))

    def plan(
        self,
        source: Any,
        *,
        coordinates: Coordinates | None = None,
        columns: Mapping[str, str | None] | None = None,
        floor: str | int | None = None,
        begin: Time | None = None,
        replace_dated: bool = False,
        layer: str | None = None,
    ) -> int:
        """Loads a plan, and makes the site if there is none. Returns how many cells it has.

        `source` is a GeoDataFrame, or GeoJSON as a path or a dict. `columns` names the properties
        that hold the id, name, floor, category and tags. With `begin` the plan is a version in
        force from then; without, it replaces every version. A `layer` is a further plan over the
        same fixes, which leaves the main one as it is.
        """
        try:
            site = self._get()
        except NotFound:
            site = None
        config = Config.of(site.config) if site else Config("UTC")
        owners = [each for each in site.layers if each.name == layer] if site and layer else [site]
        dated = any(plan.HasField("since") for each in owners if each for plan in each.plans)
        if dated and begin is None and not replace_dated:
            raise FailedPrecondition(
                f"the {'layer' if layer else 'site'} has dated plans; "
                "give begin= to add one, or replace_dated=True"
            )
        cells, stated = shapes.read_plan(source, config, columns or {}, text(floor))
        if not coordinates and not stated and not site:
            raise InvalidArgument(
                "the plan could be in metres or in degrees; "
                "give coordinates='metres' or coordinates='lonlat'"
            )
        kind = coordinates or stated or ("lonlat" if config.lonlat else "metres")
        first = {"site": self.name, "layer": layer, "coordinates": _coordinates(kind)}
        if site and site.config.HasField("projection"):
            first["projection"] = site.config.projection
        since = arguments.timestamp("begin", begin, config.zone)
        requests = list(shapes.plan_requests(cells, since=since, **first))
        reply = self._connection.send("UploadPlan", iter(requests))
        if reply.warnings:
            some = "; ".join(f"{each.cell}: {each.message}" for each in reply.warnings[:5])
            warn(f"{reply.repaired} cells were repaired and {reply.skipped} skipped: {some}")
        return int(reply.cells)

    def ingest(
        self,
        fixes: Any,
        *,
        columns: Mapping[str, str | None] | None = None,
        object: str | int | None = None,
        floor: str | int | None = None,
        zone: str | None = None,
        dry_run: bool = False,
    ) -> Receipt:
        """Stores a pandas, polars or Arrow table, or an Arrow stream. A repeat is harmless.

        The roles are object, time, floor, x, y, cell and accuracy. `columns` names the column of
        a role, and `object` and `floor` stand in for one. Times with no zone are in `zone`, by
        default the site's. A bad row is rejected alone, with a warning.
        """
        if zone is not None and zone not in zoneinfo.available_timezones():
            raise InvalidArgument(f"{zone!r} is not a time zone; name one like 'Europe/Paris'")
        site = self._get()
        config = Config.of(site.config)
        given = {"object": object, "floor": floor}
        constants = {role: str(name) for role, name in given.items() if name is not None}
        frame = Frame(fixes, config, columns or {}, constants)
        fields = {"site": self.name, "dry_run": dry_run}
        encoder = ingest.Encoder(frame, config, zone or config.zone, constants, fields)
        receipt = ingest.send(self._connection, encoder, self.name)
        if site.plans:
            ingest.warn_of_misfit(receipt)
        return receipt

    def label(
        self,
        object: Names,
        labels: Mapping[str, str | int | None],
        *,
        begin: Time | None = None,
        end: Time | None = None,
    ) -> None:
        """Labels one object or many, as in {"role": "staff"}. None takes a key off."""
        window = arguments.window(begin, end, self._config().zone)
        objects = names("object", object, may_be_empty=True)
        for key, value in labels.items():
            method = "RemoveLabels" if value is None else "SetLabels"
            label = {"key": key, "value": text(value), "window": window}
            for start in range(0, len(objects), LABELS_IN_A_REQUEST):
                some = [label | {"object": o} for o in objects[start : start + LABELS_IN_A_REQUEST]]
                self._connection.call(method, site=self.name, labels=some)

    def labels(self, object: str | int | None = None) -> pa.Table:
        """The labels of one object, or of all."""
        convert = _rows("labels", tables.LABELS)
        return self._answer("ListLabels", convert, self._config(), object=text(object)).table()

    def cells(
        self,
        *,
        at: Time | None = None,
        floor: str | int | None = None,
        geometry: bool = True,
        layer: str | None = None,
    ) -> pa.Table:
        """The plan's cells. `geopandas.GeoDataFrame.from_arrow` takes them with their shapes."""

        def convert(page: Any, config: Config) -> pa.RecordBatch:
            rows = tables.batch(page.cells, tables.CELLS, config)
            return shapes.with_geometry(rows, page.cells, config) if geometry else rows

        config = self._config()
        instant = arguments.timestamp("at", at, config.zone)
        return self._answer(
            "ListCells",
            convert,
            config,
            at=instant,
            floor=text(floor),
            geometry=geometry,
            layer=layer,
        ).table()

    def layers(self) -> list[str]:
        """The names of the site's layers."""
        return [layer.name for layer in self._get().layers]

    def remove_layer(self, layer: str) -> None:
        """Removes every version of a layer, without asking. The fixes stay."""
        if not layer:
            raise InvalidArgument("layer must be a name")
        self._connection.call("RemovePlan", again=(), site=self.name, layer=layer, all=True)

    def range(
        self,
        *,
        cell: Names | None = None,
        floor: Names | None = None,
        category: Names | None = None,
        polygon: Any = None,
        every: Length | None = None,
        hours: str | None = None,
        by_label: str | None = None,
        compare: Literal["previous"] | None = None,
        percentiles: Percentiles = (),
        exit_percentiles: Percentiles = (),
        passers_by: bool = False,
        passing_distance: float | None = None,
        look_back: Length | None = None,
        visit_lengths: Iterable[Length] = (),
        figures: str | Iterable[str] = (),
        **question: Unpack[Question],
    ) -> pa.Table:
        """Figures for each cell and bucket.

        `every` is a length, "hour", "day", "week", "month", "hour-of-week" or "day-of-week".
        `polygon` is a shapely geometry or GeoJSON, to be taken as the only cell.
        """
        if compare not in (None, "previous"):
            raise InvalidArgument(f"compare must be 'previous', not {compare!r}")
        if compare and question.get("end") is None and str(question.get("begin")).startswith("-"):
            # With no end, -7d would span an eighth day as soon as one more fix came in.
            question["end"] = "now"
        lengths = visit_lengths.split(",") if isinstance(visit_lengths, str) else [*visit_lengths]
        bounds = [arguments.length_ms("visit_lengths", length) for length in lengths]
        titles = [arguments.format_length(bound) for bound in [0, *bounds]] if bounds else []
        fields = {
            **_which_cells(cell, floor, category, polygon),
            **arguments.buckets(every),
            "hours": arguments.opening_hours(hours),
            "by_label": by_label,
            "compare_previous": bool(compare),
            "percentiles": arguments.percentiles("percentiles", percentiles, shown=95),
            "exit_percentiles": arguments.percentiles("exit_percentiles", exit_percentiles),
            "passers_by": passers_by or passing_distance is not None,
            "passing_distance_m": passing_distance,
            "look_back": duration("look_back", look_back),
            "visit_length_bounds": [duration("visit_lengths", length) for length in lengths],
            "figures": figures.split(",") if isinstance(figures, str) else [*figures],
        }
        convert = _rows("rows", tables.figures(fields, titles))
        return self._ask("RangeQuery", convert, question, **fields).table()

    def _list(
        self,
        what: str,
        *,
        cell: Names | None = None,
        floor: Names | None = None,
        category: Names | None = None,
        polygon: Any = None,
        object: Names | None = None,
        hours: str | None = None,
        **question: Unpack[Question],
    ) -> Answer:
        if what not in ("fixes", "visits", "stops"):
            raise InvalidArgument(f"{what!r} is none of 'fixes', 'visits' and 'stops'")
        return self._ask(
            "RangeQuery",
            _fixes("fixes") if what == "fixes" else _rows("stops", tables.STOPS),
            question,
            list=f"LISTING_{what.upper()}",
            objects=names("object", object),
            hours=arguments.opening_hours(hours),
            **_which_cells(cell, floor, category, polygon),
        )

    def fixes(self, **selection: Unpack[Selection]) -> pa.Table:
        """The fixes, by object and time."""
        return self._list("fixes", **selection).table()

    def visits(self, **selection: Unpack[Selection]) -> pa.Table:
        """The visits that overlap the window, each with its whole length."""
        return self._list("visits", **selection).table()

    def stops(self, **selection: Unpack[Selection]) -> pa.Table:
        """Like `visits`, with the stops that are too short to be one."""
        return self._list("stops", **selection).table()

    def reader(
        self, what: Listing = "fixes", **selection: Unpack[Selection]
    ) -> pa.RecordBatchReader:
        """The fixes, visits or stops a page at a time, in constant memory."""
        return self._list(what, **selection).reader()

    def trajectory(
        self, object: str | int, *, fixes: bool = False, **question: Unpack[Question]
    ) -> pa.Table:
        """An object's stops in order, or its fixes."""
        convert = _fixes("fixes") if fixes else _rows("stops", tables.STOPS)
        return self._ask(
            "TrajectoryQuery", convert, question, object=str(object), fixes=fixes
        ).table()

    def to_movingpandas(self, object: Names | None = None, **question: Unpack[Question]) -> Any:
        """A TrajectoryCollection, cut wherever an object changes floor or falls silent."""
        fixes = self.fixes(object=object, **question)
        max_gap_s = float(tables.info(fixes)["settings"]["max_gap"].removesuffix("s"))
        return shapes.trajectories(fixes, max_gap_s, self._config())

    def within(
        self,
        place: Any = None,
        *,
        floor: str | int | None = None,
        fixes: bool = False,
        grid: float | None = None,
        **question: Unpack[Question],
    ) -> pa.Table:
        """Counts the fixes in a place, or counts them by squares of side `grid`, or lists them.

        The place is a box (x0, y0, x1, y1), a shapely geometry or GeoJSON. None is everywhere.
        """
        if grid is not None and (fixes or not grid > 0):
            raise InvalidArgument("grid must be more than 0, and cannot go with fixes")

        def counts(page: Any, config: Config) -> pa.RecordBatch:
            return tables.batch([page], tables.COUNTS, config)

        convert = _fixes("list") if fixes else tables.squares if grid else counts
        fields = {"floor": text(floor), "list": fixes, "grid": grid} | shapes.place(place)
        return self._ask("WithinQuery", convert, question, **fields).table()

    def near(
        self,
        point: Sequence[float] | Any,
        *,
        k: int = 10,
        floor: str | int | None = None,
        objects: bool = False,
        **question: Unpack[Question],
    ) -> pa.Table:
        """The `k` fixes nearest to (x, y) or a shapely point. With `objects`, one of each."""
        if k < 1:
            raise InvalidArgument("k must be at least 1")
        x, y = getattr(point, "coords", [point])[0]
        convert = _located("neighbours", tables.NEIGHBOUR)
        fields = {"point": {"x": x, "y": y}, "k": k, "floor": text(floor), "objects": objects}
        return self._ask("NearQuery", convert, question, **fields).table()

    def presence(
        self,
        at: Time | None = None,
        *,
        cell: Names | None = None,
        count: bool = False,
        **options: Unpack[Options],
    ) -> pa.Table:
        """Who is where at an instant, by default now. With `count`, each cell's heads."""
        config = self._config()
        return self._answer(
            "PresenceQuery",
            _rows("counts", tables.HEADS) if count else _located("present", tables.PRESENCE),
            config,
            count=count,
            at=arguments.timestamp("at", at, config.zone),
            cells=names("cell", cell),
            options=arguments.options(options),
        ).table()

    def flows(
        self,
        *,
        cell: Names | None = None,
        max_travel: Length | None = None,
        skip: Names = (),
        **question: Unpack[Question],
    ) -> pa.Table:
        """Moves from one visit to the next, passing over cells of the categories in `skip`."""
        return self._ask(
            "FlowsQuery",
            _rows("flows", tables.FLOWS),
            question,
            cells=names("cell", cell),
            max_travel=duration("max_travel", max_travel),
            skip=names("skip", skip, may_be_empty=True),
        ).table()

    def routes(
        self,
        *,
        cell: Names | None = None,
        length: int | None = None,
        whole: bool = False,
        limit: int | None = None,
        max_travel: Length | None = None,
        skip: Names = (),
        passages: bool = False,
        **question: Unpack[Question],
    ) -> pa.Table:
        """The `limit` commonest sequences of `length` visits, or of `whole` journeys."""
        if any(number is not None and number < 1 for number in (length, limit)):
            raise InvalidArgument("length and limit must be at least 1")
        return self._ask(
            "RoutesQuery",
            _rows("routes", tables.ROUTES),
            question,
            cells=names("cell", cell),
            length=length,
            whole=whole,
            limit=limit,
            max_travel=duration("max_travel", max_travel),
            skip=names("skip", skip, may_be_empty=True),
            passages=passages,
        ).table()

    def funnel(
        self,
        via: Names,
        *,
        every: Length | None = None,
        percentiles: Percentiles = (),
        max_travel: Length | None = None,
        **question: Unpack[Question],
    ) -> pa.Table:
        """How many go through the steps `via` in order, and how long they take: `routes --via`."""
        fields = {
            **arguments.buckets(every),
            "via": names("via", via),
            "percentiles": arguments.percentiles("percentiles", percentiles) or [50, 95],
            "max_travel": duration("max_travel", max_travel),
        }
        convert = _rows("rows", tables.funnel(fields))
        return self._ask("FunnelQuery", convert, question, **fields).table()

    def overlap(
        self,
        *,
        cell: Names | None = None,
        skip: Names = (),
        passages: bool = False,
        **question: Unpack[Question],
    ) -> pa.Table:
        """The share of each cell's visitors who also visit another."""
        return self._ask(
            "OverlapQuery",
            _rows("overlaps", tables.OVERLAPS),
            question,
            cells=names("cell", cell),
            skip=names("skip", skip, may_be_empty=True),
            passages=passages,
        ).table()

    def contacts(
        self,
        object: str | int,
        *,
        by_cell: bool = False,
        skip: Names = (),
        within: float | None = None,
        episodes: bool = False,
        **question: Unpack[Question],
    ) -> pa.Table:
        """Who shared a cell with an object, or came `within` some metres, and for how long."""
        skipped = names("skip", skip, may_be_empty=True)
        if episodes if within is None else by_cell or skipped:
            raise InvalidArgument("episodes needs within, and by_cell and skip cannot go with it")
        if within is None:
            convert = tables.contacts_by_cell if by_cell else _rows("contacts", tables.CONTACTS)
            return self._ask(
                "ContactsQuery", convert, question, object=str(object), skip=skipped
            ).table()
        fields = {"object": str(object), "within_m": within, "episodes": episodes}
        convert = _rows("exposures", tables.EXPOSURES)
        return self._ask("ExposureQuery", convert, question, **fields).table()

    def profile(self, object: str | int, **question: Unpack[Question]) -> pa.Table:
        """An object's time by category and by tag."""
        return self._ask("ProfileQuery", tables.profile, question, object=str(object)).table()

    def objects(self, *, visited: Names | None = None, **question: Unpack[Question]) -> pa.Table:
        """The objects, or only those that `visited` these cells in this order."""
        convert = _rows("objects", tables.OBJECTS)
        return self._ask(
            "ListObjects", convert, question, visited=names("visited", visited)
        ).table()

    def watch(
        self,
        *,
        cell: Names | None = None,
        snapshot: bool = False,
        count: bool = False,
        over: int | None = None,
        positions: bool = False,
        resume: bytes = b"",
        **options: Unpack[Options],
    ) -> Watch:
        """Events from now on, or from where an earlier watch had the resume_token `resume`.

        `snapshot` begins with who is in each cell. `count` gives the cells' heads in place of
        events, and `over` only when they pass that number or fall back. `positions` adds the fixes.
        """
        if over is not None and not 0 <= over < 2**32:
            raise InvalidArgument(f"over must be a number of heads, not {over!r}")
        request = api.request(
            "Watch",
            site=self.name,
            cells=names("cell", cell),
            options=arguments.options(options),
            resume_token=resume,
            snapshot=snapshot,
            count=count,
            over=over,
            positions=positions,
        )
        return Watch(self._connection, request, self._config().zone)
