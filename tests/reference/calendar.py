"""Buckets and opening hours, by a zone's clocks."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import count, pairwise, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from .timeline import Window

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


class Calendar(NamedTuple):
    """A number of days, weeks or months."""

    unit: str
    number: int = 1


class Hours(NamedTuple):
    """Milliseconds on the clock after 00:00. They run into the next day if `close <= open`."""

    open: int
    close: int


def milliseconds(moment: datetime | str) -> int:
    """Of an aware datetime, or of RFC 3339 text."""
    aware = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return (aware - EPOCH) // MILLISECOND


def _clock(zone: ZoneInfo, time: int) -> datetime:
    return (EPOCH + time * MILLISECOND).astimezone(zone).replace(tzinfo=None)


def local_day(zone: ZoneInfo, time: int) -> date:
    return _clock(zone, time).date()


def first_instant(zone: ZoneInfo, day: date, time_of_day: int = 0) -> int:
    """When the clock first shows this time, or jumps past it."""
    shown = datetime(day.year, day.month, day.day) + time_of_day * MILLISECOND
    before, after = (milliseconds(shown.replace(tzinfo=zone, fold=fold)) for fold in (0, 1))
    if before <= after:
        return before
    return after + bisect_left(range(after, before), shown, key=lambda time: _clock(zone, time))


def _days(first: date, step: int = 1) -> Iterator[date]:
    return (first + timedelta(days) for days in count(0, step))


def _edges(zone: ZoneInfo, day: date, every: int | Calendar) -> Iterator[int]:
    """Bucket edges without end, from one that is no later than `day`."""
    match every:
        case Calendar("day", number):
            yield from (first_instant(zone, d) for d in _days(day, number))
        case Calendar("week", number):
            monday = day - timedelta(day.weekday())
            yield from (first_instant(zone, d) for d in _days(monday, 7 * number))
        case Calendar("month", number):
            months = count(day.year * 12 + day.month - 1, number)
            yield from (first_instant(zone, date(m // 12, m % 12 + 1, 1)) for m in months)
        case int(length) if length > DAY:
            yield from count(first_instant(zone, day), length)
        case int(length):
            for midnight, following in pairwise(_edges(zone, day, Calendar("day"))):
                yield from range(midnight, following, length)
        case _:
            raise ValueError(every)


def buckets(zone: ZoneInfo, window: Window, every: int | Calendar | None) -> list[Window]:
    if every is None:
        return [window]
    edges = takewhile(lambda e: e < window.end, _edges(zone, local_day(zone, window.start), every))
    inner = sorted({edge for edge in edges if edge > window.start})
    return [Window(*pair) for pair in pairwise([window.start, *inner, window.end])]


def open_parts(zone: ZoneInfo, window: Window, hours: Hours | None) -> list[Window]:
    if hours is None:
        return [window]
    close = hours.close + DAY * (hours.close <= hours.open)
    last = local_day(zone, window.end) + timedelta(1)
    parts = (
        Window(
            max(first_instant(zone, day, hours.open), window.start),
            min(first_instant(zone, day, close), window.end),
        )
        for day in takewhile(last.__ge__, _days(local_day(zone, window.start) - timedelta(1)))
    )
    return [part for part in parts if part.start < part.end]
