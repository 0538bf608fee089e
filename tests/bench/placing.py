"""What placing costs: the same fixes and questions, on a site with an accuracy of 0 and without."""

from statistics import median

from harness import Server

from . import driver, questions
from .report import figure
from .session import Session, load
from .workload import SITE

LOADS = 3
SETTINGS: tuple[dict, ...] = {"accuracy_m": 0}, {"accuracy_auto": True}
OF_STOPS = ("trajectory", "one cell", "all cells", "flows", "contacts")


def _measure(session: Session, server: Server, settings: dict) -> dict[str, float]:
    """Lower is better for each figure. The random worlds check the answers."""
    workload = session.standard
    server.call("UpdateSite", site=SITE, config={"settings": settings})
    figures = {"Load the CSV, ns a fix": 1e9 / load(server, workload)}
    merged = server.call("Compact", site=SITE, merge=True)
    figures["Bytes a fix"] = merged.bytes / len(workload.table)
    for series in (s for s in questions.ALL if s.shape in OF_STOPS):
        for cases in questions.draw(workload, series, session.seed):
            requests = [questions.request(series, case) for case in cases]
            answers = driver.call(server, series.method, requests)
        figures[f"{series.title}, ms"] = 1000 * median(seconds for seconds, _ in answers)
    return figures


def placing(session: Session) -> None:
    runs: tuple[list[dict[str, float]], ...] = [], []
    for _ in range(LOADS):
        for made, settings in zip(runs, SETTINGS, strict=True):
            with session.server() as server:
                made.append(_measure(session, server, settings))
    rows = []
    for title in runs[0][0]:
        exact, placed = (median(run[title] for run in made) for made in runs)
        rows.append([title, figure(exact), figure(placed), f"{placed / exact - 1:+.0%}"])
    session.report.add_table("The cost of placing", ["", "Accuracy 0", "Placed", "Change"], rows)
