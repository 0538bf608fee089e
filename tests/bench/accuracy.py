"""How true the visits are under the errors of real positioning, through the real server."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

from harness import Server

from .session import Session
from .simulate import WALKWAYS
from .visitors import Feed, Floor, Score, Visit, make, make_floors, score
from .workload import write_csv

VISITORS = 300
FEEDS = {
    "Exact, 2 s": Feed("white", 0, 2),
    "UWB, 2 s": Feed("drift", 0.3, 2),
    "UWB, 2 s, at work": Feed("drift", 0.3, 2, "work"),
    "1 m, 5 s": Feed("sticky", 1, 5),
    "BLE, 10 s": Feed("ble-standing", 2.8, 10),
    "BLE, 10 s, at work": Feed("ble-standing", 2.8, 10, "work"),
    "Wi-Fi, 10 s": Feed("wifi-walking", 5.9, 10),
    "Wi-Fi, 30 s": Feed("wifi-walking", 5.9, 30),
}
WINDOW_FEEDS = "UWB, 2 s", "BLE, 10 s", "Wi-Fi, 10 s"
# MovingPandas takes minutes for each try on the denser feeds.
PEER_FEEDS = "BLE, 10 s", "Wi-Fi, 10 s", "Wi-Fi, 30 s"
# Its best of these counts: a diameter in median errors, and the shortest stop in seconds.
PEER_TRIES = (2.5, 60), (3.5, 60), (5, 60), (5, 120), (7, 120)


def load(server: Server, site: str, plan: Path, fixes: pa.Table, folder: Path) -> None:
    write_csv(fixes, folder / "fixes.csv")
    server.scoii("plan", site, plan, "--coordinates", "metres")
    server.scoii("ingest", site, folder / "fixes.csv")


def ask_visits(server: Server, site: str, *options: str) -> list[Visit]:
    """The visits to rooms."""

    def milliseconds(text: str) -> int:
        return round(datetime.fromisoformat(text).timestamp() * 1000)

    return [
        Visit(row["object"], row["cell"], milliseconds(row["begin"]), milliseconds(row["end"]))
        for row in server.table("export", site, "--visits", *options)
        if row["category"] not in WALKWAYS
    ]


def stay_points(
    floors: list[Floor], fixes: pa.Table, diameter: float, least_s: int
) -> Iterator[Visit]:
    """MovingPandas' stops, each in the room of its median position. Those in one room that are
    less than a minute apart are joined."""
    import movingpandas

    for who, rows in fixes.to_pandas().groupby("object"):
        rows = rows.set_index(rows.time.to_numpy().astype("datetime64[ms]"))
        track = movingpandas.Trajectory(rows.copy(), who, x="x", y="y", crs="EPSG:3857")
        detector = movingpandas.TrajectoryStopDetector(track)
        visits: list[Visit] = []
        for stop in detector.get_stop_time_ranges(diameter, timedelta(seconds=least_s)):
            stay = rows[stop.t_0 : stop.t_n]
            floor = next(floor for floor in floors if floor.name == stay.floor.mode()[0])
            [cell] = floor.locate(np.array([[stay.x.median(), stay.y.median()]]))
            if floor.is_room[cell]:
                visit = Visit(who, floor.ids[cell], int(stay.time.min()), int(stay.time.max()))
                if (
                    visits
                    and visits[-1].cell == visit.cell
                    and visit.begin < visits[-1].end + 60_000
                ):
                    visit = visits.pop()._replace(end=visit.end)
                visits.append(visit)
        yield from visits


def show(found: Score | None) -> str:
    return " / ".join(f"{value:.1f}" for value in found) if found else ""


def accuracy(session: Session) -> None:
    plan, floors = session.standard.plan, make_floors(session.standard.cells)
    folder, rows, window_rows = session.scratch(), [], []
    with session.server(planned=False) as server:
        for number, (name, feed) in enumerate(FEEDS.items()):
            fixes, truth = make(floors, feed, VISITORS, session.seed)
            load(server, site := f"feed{number}", plan, fixes, folder)
            tries = PEER_TRIES if name in PEER_FEEDS and session.peers else ()
            peer = [
                score(truth, list(stay_points(floors, fixes, k * feed.error, s))) for k, s in tries
            ]
            ours = [score(truth, ask_visits(server, site, *o)) for o in ([], ["--accuracy=0"])]
            rows.append([name, *map(show, [*ours, max(peer, default=None)])])

        for number, name in enumerate(WINDOW_FEEDS):
            fixes, _ = make(floors, FEEDS[name]._replace(habits="window"), VISITORS, session.seed)
            load(server, site := f"window{number}", plan, fixes, folder)
            options = "--inside-bias=0", "--inside-bias=0.5", "--inside-bias=1", "--accuracy=0"
            counts = [len(ask_visits(server, site, option)) for option in options]
            window_rows.append([name, *(f"{count / VISITORS:.2f}" for count in counts)])

    title = "F1 of visits / time in the right room / error of visitors and of dwell by room, in %"
    session.report.add_table(title, ["Feed", "scoii", "`--accuracy 0`", "MovingPandas"], rows)
    title = "False visits for each person who only stands outside about six shops"
    header = ["Feed", "`--inside-bias 0`", "0.5", "1", "`--accuracy 0`"]
    session.report.add_table(title, header, window_rows)
