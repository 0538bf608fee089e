"""A site and its reference model, told the same things and asked the same questions."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import pytest

import reference
from reference import ALWAYS, Calendar, Cell, Fix, Hours, Label, Model, Options, View, Window
from reference.calendar import previous_buckets

from .api import fixes_of, ms, pb, span, stamp, window
from .server import Server
from .site import Site

# Quotients, which two programs may round differently. All other fields must be equal.
QUOTIENTS = {"occupancy", "density", "utilisation", "capture_rate", "share", "hours_present"}


class Kind(NamedTuple):
    """How a question is put: its method, the field that answers it and what else it sends."""

    method: str
    field: str
    sends: dict[str, Any]


KINDS = {
    "rows": Kind("RangeQuery", "rows", {}),
    "visits": Kind("RangeQuery", "stops", {"list": "LISTING_VISITS"}),
    "stops": Kind("RangeQuery", "stops", {"list": "LISTING_STOPS"}),
    "fixes": Kind("RangeQuery", "fixes", {"list": "LISTING_FIXES"}),
    "trajectory": Kind("TrajectoryQuery", "stops", {}),
    "track": Kind("TrajectoryQuery", "fixes", {"fixes": True}),
    "flows": Kind("FlowsQuery", "flows", {}),
    "contacts": Kind("ContactsQuery", "contacts", {}),
    "exposure": Kind("ExposureQuery", "exposures", {}),
    "routes": Kind("RoutesQuery", "routes", {}),
    "funnel": Kind("FunnelQuery", "rows", {}),
    "overlap": Kind("OverlapQuery", "overlaps", {}),
    "profile": Kind("ProfileQuery", "", {}),
    "objects": Kind("ListObjects", "objects", {}),
}


def expected(view: View, kind: str, during: Window, **arguments: Any) -> list:
    """The reference's answer to a question of one of KINDS."""
    who = arguments.get("object", "")
    match kind:
        case "rows":
            return reference.range_rows(view, during, **arguments)
        case "visits" | "stops":
            return reference.range_stops(view, during, visits=kind == "visits", **arguments)
        case "fixes":
            return reference.range_fixes(view, during, **arguments)
        case "trajectory":
            return reference.trajectory(view, during, who)
        case "track":
            return reference.range_fixes(view, during, objects=[who])
        case "flows" | "routes" | "funnel" | "overlap":
            return getattr(reference, kind)(view, during, **arguments)
        case "exposure":
            episodes = arguments.get("episodes", False)
            return reference.exposure(view, during, who, arguments["within_m"], episodes)
        case "contacts":
            return reference.contacts(view, during, who, arguments.get("skip", ()))
        case "profile":
            return [reference.profile(view, during, who)]
        case "objects":
            found = reference.objects(view, during, **arguments)
            return [_with_joined_labels(row, during) for row in found]
    raise ValueError(kind)


def joined(labels: Iterable[Label], within: Window = ALWAYS) -> list[Label]:
    """Labels in a form that does not depend on how they are split into pieces."""
    found: list[Label] = []
    for label in sorted(labels):
        start, end = max(label.window.start, within.start), min(label.window.end, within.end)
        if found and found[-1][:3] == label[:3] and found[-1].window.end == start:
            start = found.pop().window.start
        found.append(label._replace(window=Window(start, end)))
    return found


def _with_joined_labels(row: dict, during: Window) -> dict:
    return row | {field: joined(row[field], during) for field in ("labels", "automatic_labels")}


def plain(value: Any) -> Any:
    """A message as the reference would give it."""
    match getattr(getattr(value, "DESCRIPTOR", None), "name", None):
        case None:
            return value
        case "Timestamp" | "Duration":
            return ms(value)
        case "Window":
            given = {field.name: ms(time) for field, time in value.ListFields()}
            return Window(given.get("begin", ALWAYS.start), given.get("end", ALWAYS.end))
        case "Label":
            return Label(value.object, value.key, value.value, plain(value.window))
    fields = {}
    for field in value.DESCRIPTOR.fields:
        if field.message_type == value.DESCRIPTOR and not value.HasField(field.name):
            continue
        member = getattr(value, field.name)
        if field.enum_type:
            member = field.enum_type.values_by_number[member].name.rpartition("_")[2].lower()
        fields[field.name] = [plain(m) for m in member] if field.is_repeated else plain(member)
    return fields


def answered(kind: str, reply: Any) -> list:
    """What one page holds, as the reference would give it."""
    field = KINDS[kind].field
    if field == "fixes":
        return fixes_of(reply.fixes)
    if kind == "profile":
        return [{name: value for name, value in plain(reply).items() if name != "info"}]
    rows = [plain(item) for item in getattr(reply, field)]
    if kind == "objects":
        return [_with_joined_labels(row, plain(reply.info.window)) for row in rows]
    return rows


def _tolerant(value: Any) -> Any:
    if isinstance(value, list):
        return [_tolerant(item) for item in value]
    if isinstance(value, dict):
        return {k: pytest.approx(v) if k in QUOTIENTS else _tolerant(v) for k, v in value.items()}
    return value


def _without_empty(got: Any, want: Any) -> Any:
    if isinstance(got, dict) and isinstance(want, dict):
        return {k: _without_empty(v, want.get(k)) for k, v in got.items() if v or k in want}
    return got


def assert_same(got: list, want: list) -> None:
    """Fails at the first item that differs. A field that `want` leaves out must be empty."""
    for i, (a, b) in enumerate(zip_longest(got, want)):
        a = _without_empty(a, b)
        if a != b and a != _tolerant(b):
            raise AssertionError(
                f"item {i} differs; got {len(got)}, want {len(want)}\n got: {a}\nwant: {b}"
            )


def spans(settings: Iterable[tuple[str, int]]) -> dict:
    return {name: span(length) for name, length in settings}


def settings_field(settings: Iterable[tuple[str, Any]]) -> Any:
    fields = dict(settings)
    if "accuracy" in fields:
        accuracy = fields.pop("accuracy")
        fields |= {"accuracy_auto": True} if accuracy is None else {"accuracy_m": accuracy}
    lengths = [
        (name, fields[name])
        for name in ("max_gap", "jitter", "min_dwell", "delay")
        if name in fields
    ]
    return pb.Settings(**fields | spans(lengths))


def options_field(options: Options) -> dict:
    return options._asdict() | {"settings": settings_field(options.settings)}


def request_fields(kind: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The reference's arguments as fields of the request."""
    fields = dict(KINDS[kind].sends)
    for name, value in arguments.items():
        if isinstance(value, Calendar):
            fields["calendar"] = f"CALENDAR_UNIT_{value.unit.upper()}"
        elif isinstance(value, Hours):
            fields[name] = spans(value._asdict().items())
        elif name in ("every", "look_back", "max_travel"):
            fields[name] = span(value)
        elif name == "visit_length_bounds":
            fields[name] = [span(length) for length in value]
        else:
            fields[name] = value
    return fields


def _window_message(during: Window) -> Any:
    return window(*(None if time in ALWAYS else time for time in during))


def _label_message(label: Label) -> Any:
    return pb.Label(**label._asdict() | {"window": _window_message(label.window)})


class Twin:
    """Makes the site. Each change goes to both `site` and the model."""

    def __init__(self, server: Server, name: str, coordinates: str = "metres", zone: str = "UTC"):
        self.site = Site(server, name, coordinates, zone=zone)
        self._model = Model(name, coordinates, zone)
        self._views: dict[tuple, View] = {}

    def _changing(self) -> Model:
        self._views.clear()
        return self._model

    def view(self, options: Options | None = None, subject: str = "", bounds: tuple = ()) -> View:
        options = options or Options()
        labels = *options.only, *options.without
        key = options, subject if labels else "", bounds if "still=yes" in labels else ()
        if key not in self._views:
            self._views[key] = self._model.view(options, subject=subject, bounds=bounds)
        return self._views[key]

    @property
    def plan_starts(self) -> list[int]:
        return sorted(self._model.plans)

    def plan(self, cells: list[Cell], since: int | None = None) -> None:
        self.site.plan(cells, since)
        self._changing().plan(cells, since)

    def remove_plan(self, since: int) -> None:
        reply = self.site.call("RemovePlan", since=None if since in ALWAYS else stamp(since))
        self._changing().remove_plan(since)
        self._check_plans(reply.site)

    def undo_plan(self) -> None:
        reply = self.site.call("UndoPlan")
        self._changing().undo_plan()
        self._check_plans(reply.site)

    def _check_plans(self, site: Any) -> None:
        starts = [ms(p.since) if p.HasField("since") else ALWAYS.start for p in site.plans]
        assert starts == self.plan_starts

    def ingest(self, fixes: list[Fix]) -> None:
        assert self.site.ingest(fixes).accepted == len(fixes)
        self._changing().ingest(fixes)

    def follow(self, server: Server, fixes: list[Fix]) -> None:
        """From now on asks a copy of the site on `server`, which also has these fixes."""
        self.site.server = server
        self._changing().ingest(fixes)

    def settings(self, group_by: str = "", **values: Any) -> None:
        model, sent = self._changing(), settings_field(values.items())
        if group_by:
            self.site.call("UpdateSite", config={"group_settings": {group_by: sent}})
            model.group_settings[group_by] = values
        else:
            self.site.call("UpdateSite", config={"settings": sent})
            model.settings = model.settings._replace(**values)

    def alias(self, alias: str, floor: str) -> None:
        self.site.call("UpdateSite", config={"floor_aliases": {alias: floor}})
        self._changing().aliases[alias] = floor

    def retain(self, length: int, now: int) -> None:
        """The caller sees to it that no fix expires while the test runs."""
        self.site.call("UpdateSite", config={"retention": span(length)})
        self._changing().expire(now - length)

    def label(self, label: Label) -> None:
        self.site.call("SetLabels", labels=[_label_message(label)])
        self._changing().label(label)

    def unlabel(self, label: Label) -> None:
        self.site.call("RemoveLabels", labels=[_label_message(label)])
        self._changing().unlabel(label)

    def erase(self, objects: list[str], block: bool = False, wait: bool = False) -> None:
        self.site.call("Erase", objects=objects, block=block, wait=wait)
        self._changing().erase(objects, block)

    def erase_window(self, during: Window, objects: Sequence[str] = (), wait: bool = False) -> None:
        self.site.call("Erase", window=_window_message(during), objects=objects, wait=wait)
        self._changing().erase_window(during, objects)

    def ask(
        self,
        kind: str,
        start: int | None = None,
        end: int | None = None,
        options: Options | None = None,
        pages: int = 1,
        **arguments: Any,
    ) -> list:
        """Checks the answer, fetched in about so many pages, against the reference. Returns it."""
        options = options or Options()
        view = self.view(options, arguments.get("object", ""), (start, end))
        during = view.window(start, end)
        if arguments.get("compare_previous") and during.start < during.end:
            first, *_ = previous_buckets(view.zone, during, arguments.get("every"), end is None)
            view = self.view(options, bounds=(first.window.start, end))
        told = arguments | ({"open_ended": end is None} if kind == "rows" else {})
        want = expected(view, kind, during, **told) if during.start < during.end else []
        fields = request_fields(kind, arguments)
        fields |= {"window": window(start, end), "options": options_field(options)}
        if pages > 1 and kind != "profile":
            fields["page_size"] = len(want) // pages + 1
        try:
            replies = list(self.site.pages(KINDS[kind].method, **fields))
            parts = [answered(kind, reply) for reply in replies]
            got = [item for part in parts for item in part]
            assert replies[0].info.settings == settings_field(view.settings._asdict().items())
            if view.extent and during.start < during.end:
                assert plain(replies[0].info.window) == during
            assert_same(got, want)
            assert all(len(part) <= fields.get("page_size", len(part)) for part in parts)
            if kind == "rows" and want:
                count = len(reference.buckets(view.zone, during, arguments.get("every")))
                mean = sum(row["entries"] for row in want) / count
                mean = 0 if arguments.get("figures") else mean
                assert (replies[0].buckets, replies[0].mean_entries) == (count, pytest.approx(mean))
        except Exception as error:
            error.add_note(f"asking {kind} in {start}..{end}, {options}, {pages=}, {arguments}")
            raise
        return got
