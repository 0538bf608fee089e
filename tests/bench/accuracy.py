"""How close the stop rule comes to the truth that the simulator knows, by reporting interval."""

import numpy as np
import pyarrow as pa

from reference import Fixes, Model, Options, Settings

from . import simulate
from .session import Session

VISITORS = 500


def accuracy(session: Session) -> None:
    rng = np.random.default_rng(session.seed)
    mall, model = simulate.Mall(session.standard.cells, rng), Model()
    model.plan(session.standard.cells)
    seen, true = [], []
    for visitor in range(VISITORS):
        places, seconds = simulate.itinerary(mall, rng, staff=False)
        time, *reported = simulate.observe(mall, rng, places, seconds)
        who, at = np.full(len(time), visitor), time / 1000
        floor = places[np.searchsorted(seconds, at), 0].astype(int)
        seen.append([who, time, *reported])
        true.append([who, time, floor, *(np.interp(at, seconds, places[:, i]) for i in (1, 2))])

    def shop_visits(tracks: list, step: int, jitter: int) -> list[int]:
        who, time, floor, x, y = (np.concatenate(c)[::step] for c in zip(*tracks, strict=True))
        columns = {"object": who.astype(str), "floor": pa.array(mall.floors).take(floor)}
        fixes = Fixes.from_table(pa.table(columns | {"time": time, "x": x, "y": y}))
        view = model.view(Options((("jitter", jitter),)), fixes)
        shops = {i for i, p in enumerate(view.places) if p.category not in simulate.WALKWAYS}
        return [visit.length for visit in view.visits if visit.cell in shops]

    truth, rows = shop_visits(true, 1, 0), []
    for step in 1, 5, 15, 30, 60:
        row = [f"{2 * step} s"]
        for jitter in 0, Settings().jitter:
            found = shop_visits(seen, step, jitter)
            row += [f"{len(found) / len(truth) - 1:+.0%}", f"{sum(found) / sum(truth) - 1:+.0%}"]
        rows.append(row)
    header = ["A fix every", "Runs: visits", "Runs: dwell", "Stops: visits", "Stops: dwell"]
    session.report.add_table("Error against the simulated truth", header, rows)
