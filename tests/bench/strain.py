"""Sections that strain scoii alone: more data, other shapes of it, and work going on at once."""

import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute

from harness import Server, pb, wait_until, window
from reference import DAY, HOUR, MINUTE, SECOND, Settings

from . import driver, questions
from .peers.peer import peak_memory, timed
from .report import figure, median_and_p99
from .session import BATCH, Session, assert_holds, batch_file, load, stream
from .simulate import FIRST_DAY_MS
from .workload import SITE, Workload

SHAPE_FIXES = 4_000_000
SITES = 1000


def _weeks(workload: Workload) -> int:
    """A shift in time that takes the workload clear of itself."""
    return (int(np.ptp(workload.table["time"].to_numpy())) // (7 * DAY) + 2) * 7 * DAY


def _moved(workload: Workload, name: str, shift: int, suffix: str = "") -> Path:
    """The workload's batches at other times, and with `suffix` on each object."""

    def write(path: Path) -> None:
        table = workload.table
        who = pyarrow.compute.binary_join_element_wise(table["object"].cast("string"), suffix, "")
        times = pa.array(table["time"].to_numpy() + shift)
        moved = table.set_column(0, "object", who).set_column(1, "time", times)
        driver.write_requests(path, driver.batches(moved, BATCH))

    return workload.file(f"{name}-batches", write)


def _medians(session: Session, server: Server, workload: Workload, count: int = 100) -> list[str]:
    found = []
    for series in questions.SMALL:
        first, second = questions.draw(workload, series._replace(samples=count), session.seed)
        questions.ask(server, series, first)
        found.append(figure(median_and_p99(questions.ask(server, series, second))[0]))
    return found


MEDIANS = [f"{series.title} (ms)" for series in questions.SMALL]


def tenfold(session: Session) -> None:
    """The workload with nine earlier copies. Sent newest first, a fold may span two of them."""
    workload, rows, step = session.standard, [], _weeks(session.standard)
    for title, rounds, first, shift in [
        ("Once", 1, batch_file(workload), 0),
        ("Ten times", 10, _moved(workload, "earlier", -9 * step), step),
        ("Ten times, newest first", 10, batch_file(workload), -step),
    ]:
        with session.server() as server:
            count = rounds * len(workload.table)
            rate = stream(server, first, count, rounds=rounds, depth=16, shift=shift)
            server.call("Compact", site=SITE)
            medians, memory = _medians(session, server, workload), peak_memory(server.pid)
            server.stop()
            began = time.perf_counter()
            server.start()
            server.call("TrajectoryQuery", site=SITE, object=workload.table["object"][0].as_py())
            restart = time.perf_counter() - began
            assert_holds(server, count)
        rows.append([title, figure(rate), *medians, figure(memory), figure(restart)])
    header = ["The workload", "Streamed (fixes/s)", *MEDIANS, "Peak MiB", "Restart and answer (s)"]
    session.report.add_table("Ten times the size", header, rows)


def mixed(session: Session) -> None:
    """Small questions about one copy of the workload, while later ones arrive in the same site."""
    workload, rows = session.standard, []
    count, shift = len(workload.table), _weeks(workload)
    later = _moved(workload, "later", shift, "b")
    with session.server() as server, ThreadPoolExecutor(4) as pool:
        top = stream(server, batch_file(workload), count, depth=16)
        drawn = {s: [*chain(*questions.draw(workload, s, session.seed))] for s in questions.SMALL}
        asking_s, tail = 5, server.call("GetSite", site=SITE, status=True).site.status.extent
        rounds = int((asking_s + 2) * top / 2 / count) + 1
        pace = {"interval": int(BATCH / (top / 2) * 1e9), "rounds": rounds, "shift": shift}
        feed = pool.submit(stream, server, later, rounds * count, depth=16, **pace)
        wait_until(
            lambda: server.call("GetSite", site=SITE, status=True).site.status.extent != tail
        )
        asked = {
            s: pool.submit(questions.ask, server, s, cases, interval=asking_s * 10**9 // len(cases))
            for s, cases in drawn.items()
        }
        for series, job in asked.items():
            rows.append([series.title, *map(figure, median_and_p99(job.result()))])
        title = f"While {figure(feed.result())} fixes a second arrive, half the top rate"
    session.report.add_table(title, ["Question", "Median (ms)", "99th percentile"], rows)


def _two_spots(workload: Workload) -> tuple[pa.Table, str]:
    """Two fixes in different cells, and the first one's cell."""
    view = workload.view
    first = int(np.argmax(view.cells >= 0))
    second = int(np.argmax((view.cells >= 0) & (view.cells != view.cells[first])))
    spots = pa.Table.from_pylist([view.fixes[row]._asdict() for row in (first, second)])
    return spots, view.places[view.cells[first]].id


def _at(spots: pa.Table, which: np.ndarray, objects: pa.Array, times: np.ndarray) -> pa.Table:
    return spots.take(which).set_column(0, "object", objects).set_column(1, "time", pa.array(times))


def watch(session: Session) -> None:
    """Objects change cell after every tenth fix. Their fixes are a third of jitter apart, so the
    fourth in a cell decides the events. The delay counts from when its batch is sent."""
    objects, rounds, size, rate, wait = 10_000, 50, 500, 50_000, Settings().jitter // 3
    step, who = np.divmod(np.arange(rounds * objects), objects)
    fixes = _at(
        _two_spots(session.standard)[0],
        (step + who) // 10 % 2,
        pa.array(who.astype(str)),
        FIRST_DAY_MS + step * wait,
    )
    folder = session.scratch()
    feed = driver.write_requests(folder / "feed", driver.batches(fixes, size))
    request = driver.write_requests(folder / "watch", [pb.WatchRequest(site=SITE)])
    told = folder / "told"
    with (
        session.server() as server,
        request.open("rb") as source,
        told.open("wb") as output,
        subprocess.Popen(driver.command(server, "Watch"), stdin=source, stdout=output) as watcher,
    ):
        try:
            wait_until(lambda: told.stat().st_size)
            acks = driver.drive(server, "Ingest", feed, depth=16, interval=size * 10**9 // rate)
            time.sleep(2)
        finally:
            watcher.terminate()

    delays = []
    with told.open("rb") as file:
        for reply in driver.read_replies(file, "Watch"):
            for event in reply.message.events:
                moved = (event.time.ToMilliseconds() - FIRST_DAY_MS) // wait
                if event.kind == pb.EVENT_KIND_EXIT:
                    deciding = ((moved + 3) * objects + int(event.object)) // size
                    delays.append(reply.received - acks[deciding].sent)
    assert len(delays) == np.count_nonzero(
        ((step + who) % 10 == 0) & (step > 0) & (step + 3 < rounds)
    )
    row = [figure(len(delays)), *map(figure, median_and_p99(delays))]
    header = ["Exits", "Median delay (ms)", "99th percentile"]
    session.report.add_table(f"Watching {rate:,} fixes a second", header, [row])


def wall(session: Session) -> None:
    """An hour in a cell, without and with a tag that has lain on its wall for a year."""
    workload, rng, rows = session.standard, np.random.default_rng(session.seed), []
    spots, cell = _two_spots(workload)
    times = workload.table["time"].to_numpy()
    beats = np.arange(times.max() + DAY - 365 * DAY, times.max() + DAY, 10 * SECOND)
    tag = _at(spots, np.arange(len(beats)) % 2, pa.repeat("on a wall", len(beats)), beats)
    feed = driver.write_requests(session.scratch() / "wall", driver.batches(tag, BATCH))
    with session.server() as server:
        load(server, workload)
        starts, visits = rng.integers(times.min(), times.max(), 100).tolist(), []
        for title in "Without", "With":
            if title == "With":
                stream(server, feed, len(tag), depth=16)
            server.call("Compact", site=SITE, merge=True)
            for moved in 0, MINUTE:
                windows = [window(start + moved, start + moved + HOUR) for start in starts]
                asked = [pb.RangeQueryRequest(site=SITE, cells=[cell], window=w) for w in windows]
                answers = driver.call(server, "RangeQuery", asked)
            visits.append([pages[0].rows[0].visits for _, pages in answers])
            rows.append([title, *map(figure, median_and_p99([seconds for seconds, _ in answers]))])
    assert [n + 1 for n in visits[0]] == visits[1]
    header = ["The tag", "One cell, 1 h (ms)", "99th percentile"]
    session.report.add_table("A year on a wall", header, rows)


def _shapes(session: Session) -> dict[str, Callable[[pa.Table], pa.Table]]:
    def short_lived(table: pa.Table) -> pa.Table:
        order = np.lexsort([table["time"].to_numpy(), table["object"].to_numpy()])
        ids = np.char.mod("%012x", np.argsort(order) // 4 * 2_654_435_761 % 2**48)
        return table.set_column(0, "object", pa.array(ids))

    def sparse(table: pa.Table) -> pa.Table:
        times = table["time"].to_numpy()
        stretched = times.max() - (times.max() - times) * (3652 * DAY // np.ptp(times))
        return table.set_column(1, "time", pa.array(stretched))

    rng = np.random.default_rng(session.seed)
    return {
        "in time order": lambda table: table,
        "sorted by object": lambda table: table.sort_by("object"),
        "shuffled": lambda table: table.take(rng.permutation(len(table))),
        "a new id every four fixes": short_lived,
        "stretched over ten years": sparse,
    }


def shapes(session: Session) -> None:
    part, rows = session.standard.table.slice(0, SHAPE_FIXES), []
    for title, change in _shapes(session).items():
        workload = session.variant(title.replace(" ", "-"), partial(change, part))
        with session.server() as server:
            rate = load(server, workload)
            medians = _medians(session, server, workload, 20)
            size = server.call("Compact", site=SITE).bytes / len(part)
            rows.append(
                [title, figure(rate), figure(size), *medians, figure(peak_memory(server.pid))]
            )
    header = ["Input", "Loaded (fixes/s)", "Bytes a fix", *MEDIANS, "Peak MiB"]
    session.report.add_table(f"Other shapes of {len(part):,} fixes", header, rows)


def writers(session: Session) -> None:
    """Four servers on HBase write batches of 10,000 to one site, each as fast as it can."""
    table, folder = session.standard.table.slice(0, SHAPE_FIXES), session.scratch()
    batches = list(driver.batches(table, BATCH))
    feeds = [driver.write_requests(folder / str(i), batches[i::4]) for i in range(4)]
    with session.server("hbase") as first, ExitStack() as held, ThreadPoolExecutor(4) as pool:
        others = [held.enter_context(Server(folder / f"log{i}", first.store)) for i in range(3)]
        jobs = [
            pool.submit(driver.drive, server, "Ingest", feed)
            for server, feed in zip([first, *others], feeds, strict=True)
        ]
        waits = [[ack.received - ack.sent for ack in job.result()] for job in jobs]
        assert_holds(first, len(table))
    rows = [
        [str(i + 1), *map(figure, (*median_and_p99(own), max(own) * 1000))]
        for i, own in enumerate(waits)
    ]
    header = ["Server", "Median wait (ms)", "99th percentile", "Longest"]
    session.report.add_table("Four writers on one site", header, rows)


def small(session: Session) -> None:
    """A fix for each call, and many sites."""
    table, path, rows = session.standard.table, session.scratch() / "requests", []
    for streams, count in (1, 2000), (64, 50_000):
        driver.write_requests(path, driver.batches(table.slice(0, count), 1))
        with session.server() as server:
            rate = stream(server, path, min(count, len(table)), streams=streams)
            title = f"One fix a call, {streams} at a time"
            rows.append([title, figure(rate), figure(peak_memory(server.pid))])

    part, names = table.slice(0, 2000), [f"site-{i}" for i in range(SITES)]
    driver.write_requests(path, (b for name in names for b in driver.batches(part, 500, name)))
    with session.server(planned=False) as server:
        for name in names:
            server.call("CreateSite", site=name)
        rate = stream(server, path, SITES * len(part), streams=8, depth=4)
        rows.append(
            [f"{SITES:,} sites with no plan", figure(rate), figure(peak_memory(server.pid))]
        )
        server.restart()
        answers = driver.call(server, "WithinQuery", [pb.WithinQueryRequest(site=n) for n in names])
        assert {pages[0].fixes for _, pages in answers} == {len(part)}
        rate = SITES * len(part) / sum(seconds for seconds, _ in answers)
        rows.append(
            ["Counting them after a restart", figure(rate), figure(peak_memory(server.pid))]
        )
    session.report.add_table("Small pieces", ["Input", "Fixes/s", "Peak MiB"], rows)


def commands(session: Session) -> None:
    """The other commands, from start to exit, over the whole workload."""
    workload, folder, rows = session.standard, session.scratch(), []
    fix = workload.table.slice(len(workload.table) // 2, 1).to_pylist()[0]
    who, floor, cell = fix["object"], fix["floor"], _two_spots(workload)[1]
    lines = f"""
        status
        cells
        range --every 1h
        range --group-by site --every 1d
        range --group-by category
        range --jitter 10s
        range --cell {cell} --every 15m
        label {who} role=staff
        range --without role=staff
        presence --at {fix["time"]}
        objects
        objects --visited {cell}
        profile {who}
        flows --skip walkway
        within --box 0,0,1000,1000 --floor {floor} --grid 1
        map --floor {floor} --heat -o {folder}/map.png
        report -o {folder}/report.html
        export
        check
        backup {folder}/backup
        erase {who} --wait --yes"""
    with session.server() as server:
        load(server, workload)
        for line in lines.strip().splitlines():
            verb, *rest = line.split()
            quiet = partial(server.scoii, verb, SITE, *rest, stdout=subprocess.DEVNULL)
            title = line.strip().replace(f"{folder}/", "")
            rows.append([f"`{title}`", figure(timed(quiet)[0] * 1000)])
        rows.append(["Peak MiB of the server", figure(peak_memory(server.pid))])
    session.report.add_table("Other commands", ["Command", "ms"], rows)
